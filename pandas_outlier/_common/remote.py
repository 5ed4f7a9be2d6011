"""Tell tasks on a Dask cluster that their call has ended. Dask cannot stop a running task."""

import time
import uuid
from typing import Any

# A task asks the scheduler at most so often, in seconds.
_ASKING_INTERVAL = 0.2


class StopSignal:
    """Signal a stop through a Dask event. It does nothing until a client is connected.

    The original sets the event, and its pickled copies on the workers poll it.
    """

    def __init__(self, name: str | None = None) -> None:
        self._name, self._listens = name, name is not None
        self._client: Any = None
        self._asked, self._is_set = time.monotonic(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return StopSignal, (self._name,)

    def connect(self, client: Any) -> None:
        self._name, self._client = self._name or f"pandas_outlier-{uuid.uuid4().hex}", client

    def set(self) -> None:
        if self._client is not None and self._client.status == "running":
            from distributed import Event

            Event(self._name, self._client).set()

    def is_set(self) -> bool:
        if self._listens and not self._is_set and time.monotonic() > self._asked + _ASKING_INTERVAL:
            from distributed import Event

            self._is_set, self._asked = Event(self._name).is_set(), time.monotonic()
        return self._is_set
