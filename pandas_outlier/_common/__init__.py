"""Provide the helpers that every feature uses. None of them knows about tables.

- `arguments.py` validates plain arguments, `options.py` groups the keywords that several methods
  share, and `docstrings.py` has the passages that document them.
- `limits.py` has the sizes past which a call is refused.
- `warnings.py` issues warnings at the caller's line, once for each cause.
- `run.py` carries a call's deadline and workers, and `progress.py` draws its bar.
- `statistics.py` has centers, spreads and samples that resist overflow and row order.
- `files.py` writes a file atomically.
"""
