"""Findings about no single cell: a batch against its history, repeated rows, absent moments."""
