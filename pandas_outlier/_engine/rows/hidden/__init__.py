"""Detect subspace outliers: rows whose values are each ordinary, but rare in combination.

`isolation` scores rows by nearest-neighbor distance in one subspace, and `candidates` proposes
subspaces. `preselected` picks a few of them in which to score all rows, while `explain` searches
all of them for its flagged rows. Both describe their findings through `subspace_check`.
"""
