"""Detect rows that are outliers as a whole, although no single cell need be.

`ensemble` ranks rows with an isolation forest and nearest neighbors. `many_columns` adds up the
scores of a row's cells. `hidden` finds rows that are isolated in a few columns taken together.
"""
