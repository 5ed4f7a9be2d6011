"""The keys of issues and fixes. Users store them, so their form must never change."""

from collections.abc import Hashable

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._display.values import show_label
from pandas_outlier._engine.case import Rows

_LONGEST = 1_000  # Far below what a cell of a workbook holds.


def key_of(label: Hashable, key: str) -> str:
    return _safe(f"{show_label(label)}: {key}")


def table_finding_key(finding: TableFinding, rows: Rows) -> str:
    labels = [show_label(rows.columns[j].label) for j in finding.columns[:1]]
    return _safe(f"{' of '.join([finding.kind, *labels])}: {finding.key}")


def _safe(key: str) -> str:
    """Such that CSV and Excel give it back as it was. Excel reads _x0041_ as an A."""
    key = key if key.isprintable() else repr(key)[1:-1]
    return key.replace("_x0", "_ x0")[:_LONGEST]
