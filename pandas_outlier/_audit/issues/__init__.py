"""Group findings into issues, and give each its key, severity, priority and sentence.

`listing.py` is the entry point, and makes the lines of `Report.issues`. `grouping.py` decides which
findings share a cause. `severity.py` and `priority.py` rank the groups, `wording.py` puts them into
words, and `keys.py` gives them the names that users store.
"""
