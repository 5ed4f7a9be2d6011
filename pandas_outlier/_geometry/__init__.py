"""Scale columns, measure distances between rows, and find nearest neighbors.

Everything is fitted on *reference rows*, which are the rows that count as neighbors, and can then
be asked about any rows.

- `scaling.py` turns one column into coordinates that do not depend on its units.
- `space.py` holds the scaled rows, and defines the distance in any subset of the columns.
- `repeats.py` finds the rows that copy one reading, which should not be neighbors.
- `neighbors.py` answers exact k-nearest-neighbor and range queries with KD-trees.
- `similarity.py` scores how much nearer a row is to known outliers than to normal rows.
- `sorted_columns.py` is a cheaper index, one sort per column, that all subspaces share.
- `order.py` orders rows by their content, so that samples do not depend on the frame's order.
"""
