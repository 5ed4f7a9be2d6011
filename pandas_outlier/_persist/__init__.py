"""Read and write saved files, whose format docs/format.md describes.

Each feature has a `saved.py` that turns its model into JSON and back, with these parts:

- `file.py` writes and opens the file, with its version, checksum and the check of its secret.
- `node.py` validates each value as it is read, and says where a file is damaged.
- `columns.py` converts fields, columns and scalings, and `values.py` labels, levels and time zones.
- `redaction.py` takes personal identifiers out of a model before it is written.
"""
