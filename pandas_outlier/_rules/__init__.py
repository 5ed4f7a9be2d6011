"""The core of `describe_rules`. Read `describe.py`, then `search.py`."""
