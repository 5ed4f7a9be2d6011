"""The keys of issues and fixes. Users store them, so their form must never change."""

from collections.abc import Hashable

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._display.values import show_label
from pandas_outlier._engine.case import Rows

# A key is cut to this many characters, far below what a cell of a workbook holds.
_LONGEST = 1_000


def key_of(label: Hashable, key: str) -> str:
    """Return the key of an issue or a fix in this column, such as "kg: high"."""
    return _safe(f"{show_label(label)}: {key}")


def table_finding_key(finding: TableFinding, rows: Rows) -> str:
    """Return the key of a table-level issue, such as "shift of kg: up"."""
    labels = [show_label(rows.columns[j].label) for j in finding.columns[:1]]
    return _safe(f"{' of '.join([finding.kind, *labels])}: {finding.key}")


def _safe(key: str) -> str:
    """Return a key that survives a trip through CSV or Excel, which reads _x0041_ as an A."""
    key = key if key.isprintable() else repr(key)[1:-1]
    return key.replace("_x0", "_ x0")[:_LONGEST]
