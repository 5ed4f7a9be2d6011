"""Compile a loop once for all processes, whatever state numba's cache on disk is in."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof

from pandas_outlier._geometry.sorted_columns import SpaceArrays


def compiled(function: Callable[..., Any]) -> Any:
    """Decorate a loop whose first argument is a SpaceArrays, to compile it at its first call.

    The loop releases the GIL. numba would compile it again for read-only arrays, which is how a
    worker process receives large ones. So the space is always passed as read-only, and every other
    array as writable.
    """
    loop = None

    @wraps(function)
    def call(space: SpaceArrays, *others: Any) -> Any:
        nonlocal loop
        arguments = SpaceArrays(*map(_read_only, space)), *map(_writable, others)
        if loop is None:
            loop = _compile(function, tuple(map(typeof, arguments)))
        return loop(*arguments)

    return call


def is_cached(loop: Any) -> bool:
    """Return whether numba's cache on disk holds a `compiled` loop, as its source now stands."""
    function = loop.__wrapped__
    try:
        folder = Path(njit(function, cache=True).stats.cache_path)
        changed = Path(function.__code__.co_filename).stat().st_mtime
        return any(f.stat().st_mtime >= changed for f in folder.glob(f"*.{loop.__name__}-*.nbc"))
    except (RuntimeError, OSError):  # No folder can be written to.
        return False


def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    """Return the function compiled by numba, using the cache on disk if that works.

    The cache only saves time, so no fault of it may end a search. A damaged cache is rebuilt, and
    one that cannot be written is done without.
    """
    try:
        loop = njit(function, nogil=True, cache=True)
    except RuntimeError:  # No folder can be written to.
        return njit(function, nogil=True)
    # A full disk fails after compiling. A damaged file fails before, with any kind of error.
    with suppress(Exception):
        loop.compile(signature)
    if not loop.signatures:
        with suppress(OSError):
            loop.recompile()  # Empties the cache.
            loop.compile(signature)
    return loop if loop.signatures else njit(function, nogil=True)


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view(np.ndarray)
        value.flags.writeable = False
    return value


def _writable(value: Any) -> Any:
    return np.require(value, requirements=["C", "W"]) if isinstance(value, np.ndarray) else value
