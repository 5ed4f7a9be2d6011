"""Assess a description after the search. Nothing here changes it.

- `counting.py` counts the neighbors of any row in a chosen subspace.
- `chance.py` estimates quickly what random labels would achieve, and `significance.py` tests it.
- `obstacles.py` finds what in the data may prevent a description, and `alternatives.py` tries
  whether other settings would give a better one.
"""
