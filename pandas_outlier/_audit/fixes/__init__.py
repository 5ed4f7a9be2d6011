"""Suggest fixes, decide which of them are likely, and apply them to a copy of the frame.

The engine proposes a new value for some cells. `suggestions.py` keeps those that make their row
ordinary. It asks `witnesses.py` for independent evidence that a fix is right, and `objections.py`
for evidence that the cell was meant. `writing.py` gives each new value the type and format of its
column, and `lines.py` makes the lines of `Report.fixes`. `repair.py` chooses the lines that the
user asked for, and `applying.py` changes the frame.
"""
