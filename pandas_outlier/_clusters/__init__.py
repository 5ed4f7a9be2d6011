"""Sood's note on arrays: cluster statistics, scores and the three heuristics."""
