"""Choose the fixes that `Report.repair` applies.

Statistics can show that a value is unusual, but not that it is wrong. So a fix is *sure*, and is
applied by default, only if it strips leading and trailing whitespace. It is *likely* if it has a
witness. Any other fix is applied only where the user names it.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from pandas_outlier._audit.fixes.applying import with_fixes
from pandas_outlier._audit.views.data import FixData, ReportData
from pandas_outlier._common.warnings import quoted, warn


def repaired(data: ReportData, fixes: pd.DataFrame | str | Iterable[str] | None) -> pd.DataFrame:
    """Return a copy of the frame with the fixes that the argument of `Report.repair` asks for.

    With `fixes=None`, warn if any of the report's fixes is left out.
    """
    if fixes is None:
        _warn_of_the_rest([line for line in data.fixes if not line.sure])
        return with_fixes(data, [line for line in data.fixes if line.sure], strip_all=True)
    if isinstance(fixes, str) and fixes == "likely":
        return with_fixes(data, [line for line in data.fixes if line.likely], strip_all=True)
    keys = _named_keys(fixes, {line.key for line in data.fixes})
    return with_fixes(data, [line for line in data.fixes if line.key in keys], strip_all=False)


def _warn_of_the_rest(lines: Sequence[FixData]) -> None:
    """Warn that the default call leaves these fixes out, and say how to apply them."""
    if not lines:
        return
    count = f"{len(lines):,} suggested {'fix' if len(lines) == 1 else 'fixes'}"
    message = (
        f"repair() only strips leading and trailing whitespace, so it left out {count}. Read "
        "report.fixes, and pass the lines that you agree with as repair(fixes=lines)."
    )
    if likely := sum(line.likely for line in lines):
        message += f' repair(fixes="likely") applies the {likely:,} that other evidence supports.'
    warn(message)


def _named_keys(given: pd.DataFrame | str | Iterable[str], known: set[str]) -> set[str]:
    """Return the keys that are given as they are, or in a table. A blank line names nothing."""
    if isinstance(given, pd.DataFrame):
        if "key" not in given:
            raise ValueError(
                "The table given to repair lacks the column 'key'. Pass lines of report.fixes."
            )
        given = given["key"].dropna()
    keys = set(given) if isinstance(given, Iterable) and not isinstance(given, str) else {given}
    if unknown := keys - known:
        raise ValueError(
            f"The report has no fix {quoted(sorted(unknown, key=str))}. "
            f'It has {quoted(sorted(known)) or "none"}. Pass lines of report.fixes, or "likely".'
        )
    return keys
