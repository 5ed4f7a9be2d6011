"""Check a table as a whole, for repeated rows and for gaps in a regular series."""
