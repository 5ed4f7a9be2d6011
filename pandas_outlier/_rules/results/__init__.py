"""Hold what `describe_rules` returns.

`rule_set.py` has the filter, which applies to any rows and is all that `load` returns.
`description.py` adds how it does on the given rows, and `gather.py` counts what the views show.
"""
