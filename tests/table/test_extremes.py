"""One huge row, and the ends of what a float can hold."""

import numpy as np
import pandas as pd
import pytest
import tables
from answers import every_method

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
LARGEST = np.finfo(float).max


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("float32", 999_999),
        (float, 1e20),
        (float, -LARGEST),
        ("int64", 2**63 - 1),
        ("int64", -(2**62)),
    ],
)
def test_a_row_of_fill_values_makes_no_twins_and_no_constants(dtype, fill):
    frame = tables.off_the_line(300, 4)
    values = (frame[["b", "d"]] * (1_000 if dtype == "int64" else 1)).astype(dtype)
    values.loc[4] = np.array(fill, dtype=dtype)
    frame = values.assign(bad=frame.index < 5)
    found = frame.outliers.describe_subspace("bad", objective="gap")
    assert (found.status, found.features) == ("optimal", ["b", "d"])
    assert frame.outliers.explain("bad").features[:4].tolist() == [["b", "d"]] * 4


def test_a_huge_row_in_one_cluster_flattens_no_column_in_another():
    frame = tables.clustered(600).assign(outlier=lambda df: df.e.abs())
    frame.loc[0, "e"] = 1e20
    assert frame.outliers.selectfeatures(heuristic="pred_outlier").features.loc["1", 1] == "e"


@every_method
@pytest.mark.parametrize("rows", [[0], [0, 1], [40], [40, 41], [0, 40]])
@pytest.mark.parametrize("size", [LARGEST, 5e-324])
def test_the_largest_and_smallest_floats_are_only_numbers(answer, rows, size):
    frame = tables.shifted(80, 3).assign(x=lambda df: df.a[::-1].to_numpy() * (size > 1))
    frame.loc[rows, "x"] = [-size, size][: len(rows)]
    assert answer(frame)


def test_the_largest_float_is_shown_and_drawn():
    frame = pd.DataFrame({"a": [-LARGEST, LARGEST, *range(50)], "bad": np.arange(52) < 2})
    assert frame.outliers.explain("bad").reason[0].startswith("a is -1.7976931348623157e+308")
    assert "<img" in frame.outliers.describe_subspace("bad").to_html()
