"""Call the user's model from our threads and processes, and leave it as it was."""

import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class Borrowed:
    """Calls a function under scikit-learn's settings as they are now, which each thread has apart.

    A model may write to itself as it scores, as PyOD's ECOD does. So calls that overlap each have
    a copy of it. What is not copied is called by one thread at a time.
    """

    def __init__(
        self, function: Callable[..., Any], may_copy: bool, settings: dict[str, Any] | None = None
    ) -> None:
        from sklearn import get_config

        self._function, self._may_copy = function, may_copy
        self._settings = settings or get_config()
        self._idle: list[Callable[..., Any]] = []
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Borrowed, (self._function, self._may_copy, self._settings)

    def __call__(self, *arguments: Any) -> Any:
        from sklearn import config_context

        with config_context(**self._settings):
            own = self._idle_copy()
            if own is None:
                with self._turn:
                    return self._function(*arguments)
            answer = own(*arguments)
            self._idle.append(own)
            return answer

    def _idle_copy(self) -> Callable[..., Any] | None:
        with suppress(IndexError):
            return self._idle.pop()
        if self._may_copy:
            with suppress(Exception):  # It may hold a lock, an open file or a connection.
                return copy.deepcopy(self._function)
        self._may_copy = False
        return None
