"""Validate plain arguments, with errors that name the argument and say what it takes."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from pandas_outlier._common.warnings import quoted


def one_of(name: str, value: Any, choices: Sequence[str | None]) -> Any:
    """Return the value if it is among the choices, and otherwise raise ValueError."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {quoted(choices)}; got {value!r}.")
    return value


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """Return the value as an int if it is an integer within the bounds, or raise ValueError."""
    if not is_number(value) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}; got {value!r}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """Return the value if it is a boolean, and otherwise raise ValueError."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def is_number(value: Any) -> bool:
    """Return whether the value is a real number other than a boolean or NaN."""
    return isinstance(value, Real) and not isinstance(value, bool) and value == value


def count_or_share(name: str, value: Any, total: int) -> int:
    """Read a count, or a share of `total` when below 1. Shares round down."""
    if not is_number(value) or not 0 <= value < math.inf or (value >= 1 and value % 1):
        raise ValueError(f"{name} must be a count, or a share below 1; got {value!r}.")
    # 0.29 * 100 is 28.999..., which must not round down to 28.
    return int(value) if value >= 1 else math.floor(value * total + 1e-9)


def seed(random_state: Any) -> int:
    """Return an integer seed for any form of `random_state`. None gives a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    return whole("random_state", random_state, 0) % (2**31 - 1)


def as_list(value: Any) -> list[Any]:
    """Return a collection's items as a list, or a single value as a list of one."""
    if isinstance(value, np.ndarray):
        return np.atleast_1d(value).tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def store(options: object, **checked: Any) -> None:
    """Put checked values on a frozen dataclass, from its `__post_init__`."""
    for name, value in checked.items():
        object.__setattr__(options, name, value)
