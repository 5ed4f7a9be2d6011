"""Evaluate the expressions that users pass as `checks=`. Start with `evaluation.py`."""
