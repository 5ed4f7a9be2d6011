"""`help()` on a public method says what it takes, returns and raises."""

import inspect
import re

import pytest

import pandas_outlier

PUBLIC = [getattr(pandas_outlier, name) for name in pandas_outlier.__all__]
METHODS = [each for each in PUBLIC if inspect.isfunction(each)] + [
    member
    for owner in filter(inspect.isclass, PUBLIC)
    for name, member in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_")
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__qualname__)
def test_every_parameter_is_documented(method):
    text = inspect.getdoc(method)
    section = text.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    documented = re.findall(r"\w+", " ".join(re.findall(r"^\w[\w, ]*", section, re.MULTILINE)))
    assert sorted(documented) == sorted(inspect.signature(method).parameters.keys() - {"self"})
    if getattr(pandas_outlier.OutlierAccessor, method.__name__, None) is method:
        for heading in ("Returns", "Raises", "Examples"):
            assert f"\n{heading}\n---" in text
