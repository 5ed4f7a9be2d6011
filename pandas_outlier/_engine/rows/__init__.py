"""Detect rows that are outliers as a whole, although no single cell need be.

`detector` ranks rows with an isolation forest and nearest neighbors. `many` adds up the scores of a
row's cells. `hidden` finds rows that are isolated in a few columns taken together.
"""
