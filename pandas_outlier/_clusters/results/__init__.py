"""Hold the objects and tables that the cluster methods return.

`model.py` has `ClusterModel`, and `selection.py` its subclass that also keeps the rows.
`measuring.py` computes the distances of `interpret`, and `layouts.py` arranges them. `records.py`
makes the profile, the rules and the dict.
"""
