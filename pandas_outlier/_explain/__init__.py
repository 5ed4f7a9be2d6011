"""Say why a flagged row stands out. `api.py` has the call, and `options.py` its keywords."""
