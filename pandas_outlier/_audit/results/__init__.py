"""Assemble the `Report` that users get back.

`gather.py` is the entry point, and `report.py` has the class. `cells.py` and `columns.py` make
lines of its tables, which `tables.py` turns into frames. `rows.py`, `sections.py` and
`pictures.py` collect the data for the page and the workbook, from which `excluded.py` removes the
columns that the user excluded.
"""
