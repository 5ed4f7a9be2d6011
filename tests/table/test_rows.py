"""Indexes, repeated rows and tiny tables."""

import numpy as np
import pandas as pd
import pytest
import tables
from answers import as_clusters, assert_same, every_method

INDEXES = {
    "duplicate": pd.Index(np.arange(60) % 7),
    "unsorted": pd.Index(np.arange(60)[::-1] * 3, name="id"),
    "text": pd.Index([f"row {i}" for i in range(60)]),
    "dates": pd.date_range("2024-01-01", periods=60, tz="UTC"),
    "multi": pd.MultiIndex.from_product([range(20), list("xyz")], names=["n", "letter"]),
}


@every_method
@pytest.mark.parametrize("kind", INDEXES)
def test_the_index_does_not_change_an_answer(answer, kind):
    frame = tables.shifted(60, 3)
    assert_same(answer(frame.set_axis(INDEXES[kind])), answer(frame))


@pytest.mark.parametrize("kind", INDEXES)
def test_the_index_comes_back_as_given(kind):
    index = INDEXES[kind]
    frame = tables.shifted(60, 3).set_axis(index)
    result = frame.outliers.describe_subspace("bad")
    selection = as_clusters(frame).outliers.selectfeatures("bad")
    for found, expected in [
        (result.explained, index[[0, 1, 2, 3]]),
        (result.to_frame().index, index),
        (result.match(frame).index, index),
        (frame.outliers.explain("bad").index, index[[0, 1, 2, 3]]),
        (as_clusters(frame).outliers.score().index, index),
        (selection.interpret().index, index),
        (selection.interpret(layout="wide").index, index),
        (selection.interpret(layout="long").index, index.repeat(3)),
    ]:
        assert found.equals(expected)
        assert found.names == expected.names
    assert result.refine(outliers=np.arange(60) == 9).to_frame().role.iloc[9] != "normal"
    assert selection.plot(rows=index[:1]).get_legend() is not None


def test_many_identical_rows_and_a_radius_of_zero():
    frame = pd.DataFrame({"x": [5.0] * 3 + [1.0, 2.0] * 3000, "bad": np.arange(6003) < 3})
    result = frame.outliers.describe_subspace("bad", radius=0)
    assert (result.status, result.gap, result.subspaces[0].radius) == ("optimal", 18, 0)
    assert result.to_frame().neighbors_1.tolist() == [1] * 3 + [3000] * 6000


def test_an_outlier_identical_to_many_normal_rows_is_not_isolated_but_has_a_reason():
    frame = tables.shifted(3000, 3).assign(plan="basic")
    frame.loc[[0, *range(100, 125)]] = [6.0, -6.0, 0.5, False, "rare"]
    frame.loc[0, "bad"] = True
    result = frame.outliers.describe_subspace("bad", max_contested=0)
    assert result.unexplained.tolist() == [0]
    assert "identical to a normal row: 0." in result.summary()
    assert ", as in 25 other rows" in frame.outliers.explain("bad").reason[0]


def test_fewer_rows_than_k_max():
    frame = pd.DataFrame({"x": [1.0, 1.1, 1.3, 1.4, 9.0], "bad": [0, 0, 0, 0, 1]})
    result = frame.outliers.describe_subspace("bad")
    assert (result.status, result.k_normal, result.k_outlier) == ("optimal", 4, 2)
    assert frame.outliers.all_subspaces("bad").gap.tolist() == [2]
    assert frame.outliers.explain("bad").reason.item() == "x is 9; normal rows have 1 to 1.4 (n=4)."


def test_one_row_of_each_kind():
    frame = pd.DataFrame({"x": [1.0, 9.0], "bad": [0, 1]})
    result = frame.outliers.describe_subspace("bad")
    assert result.status == "infeasible"
    assert "k_normal can be at most 1" in result.summary()
    assert len(frame.outliers.explain("bad")) == 1
