"""Audit a table: `find`, `report`, and the issues, fixes, page and workbook of a report."""
