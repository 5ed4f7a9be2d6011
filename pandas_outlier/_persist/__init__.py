"""The format of saved files. docs/format.md describes it."""
