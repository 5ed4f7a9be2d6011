"""Manage the deadline, progress bar, workers and interruption of one call."""

import contextvars
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar

import joblib

from pandas_outlier._common import arguments
from pandas_outlier._common.progress import ProgressBar

T = TypeVar("T")

# A task on a Dask worker asks the scheduler whether to stop at most this often, in seconds.
_ASKING_INTERVAL = 0.2


class OutOfTime(Exception):
    """Unwind a search when its deadline passes or its call ends. Users never see this."""


class StopSignal:
    """Tell the tasks on a Dask cluster that their call has ended, since Dask cannot stop them.

    The original sets a Dask event, and its pickled copies on the workers poll it. It does nothing
    until a client is connected.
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
        """Return whether the call has ended. Only a worker's copy asks, and not on every call."""
        if self._listens and not self._is_set and time.monotonic() > self._asked + _ASKING_INTERVAL:
            from distributed import Event

            self._is_set, self._asked = Event(self._name).is_set(), time.monotonic()
        return self._is_set


class Run:
    """Carry a call's deadline, workers and progress bar to whatever may take long.

    Use it as a context manager around the call. Long loops call `check`, which raises `OutOfTime`
    once the deadline has passed or the call has ended. Copies share that end.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        progress: bool | None = False,
    ) -> None:
        """Validate the user's arguments, and start the clock."""
        if time_limit is not None and not (arguments.is_number(time_limit) and time_limit > 0):
            raise ValueError(f"time_limit must be seconds above 0, or None; got {time_limit!r}.")
        if n_jobs is not None and arguments.whole("n_jobs", n_jobs, -1024) == 0:
            raise ValueError("n_jobs must not be 0: pass a number of workers, -1 for all, or None.")
        self.started = time.monotonic()
        self.deadline = self.started + (math.inf if time_limit is None else time_limit)
        self.n_jobs = n_jobs
        self._bar = ProgressBar(
            progress if progress is None else arguments.flag("progress", progress)
        )
        self._ended, self._signal = threading.Event(), StopSignal()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """Mark the call as ended, which stops any workers that are left, and close the bar."""
        self._ended.set()
        if error is not None:
            self._signal.set()
        self._bar.close()

    def __reduce__(self) -> tuple[Any, ...]:
        # A task may wait long before it starts, and only the wall clock is the same elsewhere.
        return _resume, (time.time() + self.remaining, self._signal)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def remaining(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def workers(self) -> int:
        """Return the number of workers, from `n_jobs` or else from joblib's configuration."""
        # joblib's own count would ask its default backend, which warns inside a worker process.
        n_jobs = joblib.parallel.get_active_backend()[1] if self.n_jobs is None else self.n_jobs
        backend = joblib.parallel.get_active_backend(prefer="threads")[0]
        return (
            1
            if n_jobs == 1
            else backend.effective_n_jobs(backend.default_n_jobs if n_jobs is None else n_jobs)
        )

    @property
    def cores(self) -> int:
        """Return how many of the workers can compute at once."""
        is_cluster = hasattr(joblib.parallel.get_active_backend()[0], "client")
        return self.workers if is_cluster else min(self.workers, joblib.cpu_count())

    def until(self, deadline: float) -> "Run":
        """Return a copy of the run with another deadline, on the monotonic clock."""
        return self._copy(deadline=deadline)

    def within(self, seconds: float) -> "Run":
        """Return a copy of the run whose deadline is so many seconds from now."""
        return self.until(time.monotonic() + seconds)

    def _copy(self, **changes: Any) -> "Run":
        """Return a shallow copy with some changes. `copy.copy` would go through `__reduce__`."""
        other = object.__new__(Run)
        vars(other).update(vars(self), **changes)
        return other

    def share(self, fraction: float) -> "Run":
        """Return a copy of the run with a fraction of the time that is left."""
        return self.within(self.remaining * fraction)

    def with_workers(self, workers: int) -> "Run":
        return self._copy(n_jobs=workers)

    def quiet(self) -> "Run":
        """Return a copy without workers or a bar, for work inside a parallel task."""
        return self._copy(n_jobs=1, _bar=ProgressBar(False))

    def check(self) -> None:
        """Raise `OutOfTime` if the deadline has passed or the call has ended. Redraw the bar."""
        if self.remaining <= 0 or self._ended.is_set() or self._signal.is_set():
            raise OutOfTime
        self._bar.advance(0)

    def stage(self, name: str, total: int | None = None) -> None:
        """Start a new stage of the progress bar, with `total` steps if their number is known."""
        self._bar.start(name, total)

    def advance(self, steps: int = 1) -> None:
        self._bar.advance(steps)

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Return `function(*task)` for each task in order, using the configured joblib backend."""
        # Threads suit numpy and SciPy, which release the GIL, and they share the table.
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        return_as = "generator" if backend.supports_return_generator else "list"
        if hasattr(backend, "client"):
            self._signal.connect(backend.client)
        # Left to itself, joblib would drop the n_jobs of a parallel_config for preferring threads.
        parallel = joblib.Parallel(self.workers, prefer="threads", return_as=return_as)
        return iter(parallel(joblib.delayed(function)(*task) for task in tasks))

    def wait_for(self, native: Callable[[], T], stop: Callable[[], None] | None = None) -> T:
        """Call native code on a thread, since Python cannot see Ctrl-C until such code returns.

        With `stop`, the code is asked to finish at the deadline and its result is returned.
        Without, it is abandoned there.
        """
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(native())
            except BaseException as error:
                future.set_exception(error)

        # The caller's context holds such settings as numpy's errstate.
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        try:
            while not wait([future], timeout=0.05).done:
                self.check()
        except BaseException as error:
            if stop is None:
                raise
            give_up = time.monotonic() + 0.5
            while not future.done() and time.monotonic() < give_up:
                stop()  # Repeated, because a stop that comes before the start is lost.
                wait([future], timeout=0.02)
            if not (isinstance(error, OutOfTime) and future.done()):
                raise
        return future.result()


def _resume(deadline: float, signal: StopSignal) -> Run:
    """Rebuild a pickled run in another process, from a deadline on the wall clock."""
    return Run(n_jobs=1).within(deadline - time.time())._copy(_signal=signal)
