"""Show a report as text, as a page and as a workbook.

Every view reads only the records in `data.py`. `text.py` writes the summary. `page.py` fills the
template `report.html.jinja`, with pictures from `plots.py`. `excel.py` writes the workbook, whose
text `xlsx_escapes.py` escapes.
"""
