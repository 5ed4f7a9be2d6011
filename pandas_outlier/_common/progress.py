"""Show the progress of slow calls on standard error."""

import math
import sys
import threading
import time
from typing import Any

# A call that takes fewer seconds than this needs no bar.
_BAR_DELAY = 2.0


def _is_watched() -> bool:
    """Return whether standard error is a terminal or a notebook."""
    try:
        return "ipykernel" in sys.modules or sys.stderr.isatty()
    except (AttributeError, OSError, ValueError):  # It is closed, or is a logger's plain writer.
        return False


class ProgressBar:
    """Draw a tqdm bar for the current stage of a call.

    With `progress=None`, it appears only in a terminal or notebook, once the call has proved slow.
    """

    def __init__(self, progress: bool | None) -> None:
        delay = 0.0 if progress else _BAR_DELAY if progress is None and _is_watched() else math.inf
        if not hasattr(sys.stderr, "write") or getattr(sys.stderr, "closed", False):
            delay = math.inf
        self._due = time.monotonic() + delay
        self._owner = threading.get_ident()
        self._tqdm: Any = None
        self._name, self._done = "Working", 0
        self._total: int | None = None

    def start(self, name: str, total: int | None) -> None:
        self.close()
        self._name, self._total, self._done = name, total, 0
        self.advance(0)

    def advance(self, steps: int) -> None:
        """Count finished steps, and redraw if the bar is due and this thread created it."""
        self._done += steps
        if time.monotonic() < self._due or threading.get_ident() != self._owner:
            return
        if self._tqdm is None:
            # The text bar works in notebooks too, where tqdm.auto would ask for ipywidgets.
            from tqdm import tqdm

            self._tqdm = tqdm(
                desc=self._name,
                total=self._total,
                initial=self._done,
                leave=False,
                miniters=0,
                bar_format=None if self._total else "{desc}: {elapsed}",
            )
        self._tqdm.update(self._done - self._tqdm.n)

    def close(self) -> None:
        if self._tqdm is not None:
            self._tqdm.close()
            self._tqdm = None
