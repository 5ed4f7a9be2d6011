"""The arithmetic behind the checks that foretell a number: regressions, and series in time."""
