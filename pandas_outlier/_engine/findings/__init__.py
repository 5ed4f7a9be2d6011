"""Describe what a check found, with comparable rows and counts that a reader can verify.

A `finding.Finding` is what a check says of one cell, and may hold a `comparison.Comparison` of the
cell with its peers, the reference rows that meet some conditions. Checks build both through the
`describer`. It has `peers` select the rows, from an index of each column in `sorted_column`, and
`peer_statistics` summarize their values. `views/` puts the result into words.
"""
