"""Audit a table: `find`, `report`, and the issues, fixes, page and workbook of a report.

`methods.py` has the public signatures, `options.py` the checked keywords, and `api.py` the steps of
a call. The engine supplies findings about single cells, and `results/gather.py` turns them into a
report with the help of these folders:

- `accept/` leaves out what the user has already reviewed.
- `table_checks/` adds findings about the whole table, and `user_checks/` those of `checks=`.
- `fixes/` suggests new values, judges how likely they are, and applies them.
- `issues/` groups the findings by cause, and ranks the groups.
- `views/` shows the report as text, as a page and as a workbook.

The audit knows nothing of baselines. The monitor takes part through the protocol `HistoryJudge`.
"""
