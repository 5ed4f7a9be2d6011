"""Helpers for every feature: arguments, limits, warnings, statistics and how a call runs."""
