"""Choose the fixes that `Report.repair` applies.

Statistics can show that a value is unusual, but not that it is wrong. So a fix is *sure*, and is
applied by default, only if it strips leading and trailing whitespace. It is *likely* if it has a
witness. Any other fix is applied only where the user names it.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from pandas_outlier._audit.fixes.applying import FixApplier, padded_cells
from pandas_outlier._audit.fixes.witnesses import ONLY_WHITESPACE
from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import FixData
from pandas_outlier._common.warnings import quoted, warn

_STRIP = "strip the padding"  # Users store it as part of a key, so it must not be reworded.


def repaired(
    applier: FixApplier, lines: Sequence[FixData], fixes: pd.DataFrame | str | Iterable[str] | None
) -> pd.DataFrame:
    """Return a copy of the frame with the fixes that the argument of `Report.repair` asks for.

    `lines` are all of the report's fixes. With `fixes=None`, warn if any of them is left out.
    """
    if fixes is None:
        _warn_of_the_rest([line for line in lines if not line.sure])
        keys = {line.key for line in lines if line.sure}
    elif isinstance(fixes, str) and fixes == "likely":
        keys = {line.key for line in lines if line.witness}
    else:
        return applier.with_fixes(_named_keys(fixes, {line.key for line in lines}))
    return applier.with_fixes(keys, strip_all=True)


def with_whitespace_fixes(
    lines: Sequence[FixData], applier: FixApplier, unexamined: Collection[Hashable]
) -> list[FixData]:
    """Return the lines of `fixes`, completed so that the sure ones preview `repair()` exactly.

    Lines that only strip their cells are marked as sure. A column with further padded cells gets
    one more line, which is also recorded in `applier`. That line shows no example from a column
    that was not examined, since the user may have excluded it.
    """
    sure = {cell.fix for cell in applier.cells if cell.is_sure}
    by_key = {line.key: replace(line, sure=line.key in sure) for line in lines}
    listed = {(cell.row, cell.column) for cell in applier.cells if cell.is_sure}
    for j, label in enumerate(applier.frame.columns):
        padded = padded_cells(applier.frame.iloc[:, j])
        if not (texts := [text for row, text in padded.items() if (row, j) not in listed]):
            continue
        key = key_of(label, _STRIP)
        example = None if label in unexamined else Counter(texts).most_common(1)[0][0]
        applier.strips.setdefault(key, []).append(j)
        by_key[key] = FixData(
            key=key,
            column=label,
            cause="form",
            cells=len(texts) + (by_key[key].cells if key in by_key else 0),
            fix=_STRIP,
            found=example,
            suggested=example and example.strip(),
            witness=ONLY_WHITESPACE,
            sure=True,
        )
    return list(by_key.values())


def _warn_of_the_rest(lines: Sequence[FixData]) -> None:
    """Warn that the default call leaves these fixes out, and say how to apply them."""
    if not lines:
        return
    count = f"{len(lines):,} suggested {'fix' if len(lines) == 1 else 'fixes'}"
    message = (
        f"repair() only strips leading and trailing whitespace, so it left out {count}. Read "
        "report.fixes, and pass the lines that you agree with as repair(fixes=lines)."
    )
    if likely := sum(line.witness is not None for line in lines):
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
