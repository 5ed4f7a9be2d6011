"""Define the package's warning class, and attribute warnings to the caller's line."""

import sys
import warnings
from collections.abc import Container, Iterable
from types import FrameType

# Frames of these packages lie between the user's line and a warning, and are skipped.
_NOT_THE_CALLER = ("pandas_outlier", "pandas", "contextlib", "functools", "joblib")


class OutlierWarning(UserWarning):
    """Something was cast, left out or assumed. The message says what, and how to change it."""


def warn(message: str) -> None:
    """Warn at the line that called into the package, however deep we are."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_CALLER:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OutlierWarning, stacklevel=level)


def listing(items: Iterable[str], most: int = 10) -> str:
    """Join items with commas, and count those past the first few."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def quoted(values: Iterable[object], most: int = 10) -> str:
    """List values as they would be typed in Python."""
    plain = (value.item() if hasattr(value, "item") else value for value in values)
    return listing(map(repr, plain), most)


class Notices:
    """Gather columns by cause, so that each cause warns once."""

    def __init__(self) -> None:
        self._subjects: dict[str, list[str]] = {}

    def add(self, cause: str, label: object, example: object = None) -> None:
        """Note a column under `cause`, a message with `{}` where the columns go."""
        such_as = "" if example is None else f" (such as {quoted([example])})"
        self.add_subject(cause, quoted([label]) + such_as)

    def add_subject(self, cause: str, subject: str) -> None:
        self._subjects.setdefault(cause, []).append(subject)

    def extend(self, other: "Notices", without: Container[str] = ()) -> None:
        """Take over the notices of `other`, except for those with a cause in `without`."""
        for cause, subjects in other._subjects.items():
            if cause not in without:
                self._subjects.setdefault(cause, []).extend(subjects)

    def emit(self) -> None:
        for cause, subjects in self._subjects.items():
            warn(cause.format(listing(subjects, most=30)))
