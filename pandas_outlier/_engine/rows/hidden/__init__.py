"""Detect subspace outliers: rows whose values are each ordinary, but rare in combination.

`isolation` scores rows by nearest-neighbor distance in one subspace, and `candidates` proposes
subspaces. `search` tries every candidate on a few flagged rows, while `watch` picks a few subspaces
in which to score all rows. Both describe their findings through `subspace_check`.
"""
