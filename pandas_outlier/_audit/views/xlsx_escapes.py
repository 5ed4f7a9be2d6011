"""Escape the text of a saved workbook, which openpyxl writes as it is.

In an xlsx file ``_x0020_`` stands for a space (ECMA-376, type ST_Xstring). Names from SharePoint
and from XML exports hold such text literally, so its first underscore must be written as
``_x005F_``. openpyxl, and so `pandas.read_excel`, undoes that only in the table of shared strings,
but writes no such table. So the cells concerned are moved into one here.
"""

import io
import re
import zipfile

_ESCAPE_OPENING = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Two escapes may share an underscore.
_INLINE_TEXT = re.compile('t="inlineStr"><is><t[^>]*>([^<]*)</t></is>')
_SCHEMAS = "http://schemas.openxmlformats.org"
# For each index of the file's parts: its closing tag, and the entry for the shared strings.
_ENTRIES = {
    "[Content_Types].xml": (
        "</Types>",
        '<Override PartName="/xl/sharedStrings.xml" ContentType="application/'
        'vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>',
    ),
    "xl/_rels/workbook.xml.rels": (
        "</Relationships>",
        '<Relationship Id="rIdStrings" Target="sharedStrings.xml" '
        f'Type="{_SCHEMAS}/officeDocument/2006/relationships/sharedStrings"/>',
    ),
}


def with_escaped_text(workbook: bytes) -> bytes:
    """Return a workbook whose text both Excel and pandas read as it was given to openpyxl."""
    strings: dict[str, int] = {}

    def share(cell: re.Match[str]) -> str:
        text, escapes = _ESCAPE_OPENING.subn("_x005F_", cell[1])
        return f't="s"><v>{strings.setdefault(text, len(strings))}</v>' if escapes else cell[0]

    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            xml = old.read(name).decode()
            if name.startswith("xl/worksheets/"):
                # An XML parser would read a bare carriage return as a line feed.
                xml = _INLINE_TEXT.sub(share, xml.replace("\r", "&#13;"))
            elif name in _ENTRIES:
                closing, entry = _ENTRIES[name]
                xml = xml.replace(closing, entry + closing)
            new.writestr(name, xml)
        items = "".join(f'<si><t xml:space="preserve">{text}</t></si>' for text in strings)
        table = f'<sst xmlns="{_SCHEMAS}/spreadsheetml/2006/main">{items}</sst>'
        new.writestr("xl/sharedStrings.xml", table)
    return result.getvalue()
