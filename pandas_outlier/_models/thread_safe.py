"""Call the user's model from our threads and processes, and leave it as it was."""

import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class ThreadSafeCall:
    """Wrap a function so that threads can call it safely, under scikit-learn's current config.

    That config is thread-local, so it is captured here and restored around each call. A model may
    modify itself as it scores, as PyOD's ECOD does, so concurrent calls each take a deep copy from
    a pool. A function that cannot or may not be copied is called under a lock.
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
        return ThreadSafeCall, (self._function, self._may_copy, self._settings)

    def __call__(self, *arguments: Any) -> Any:
        """Return the function's result, from a pooled copy or else under the lock."""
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
