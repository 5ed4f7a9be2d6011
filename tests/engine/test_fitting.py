"""The arithmetic under the checks: sums of any length, formulas, tails and cycles."""

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.cells import Cells, Codebook
from pandas_outlier._engine.coding import fit_coding
from pandas_outlier._engine.fitting.equations import find_equations
from pandas_outlier._engine.tail_model import fit_tail_model
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def equations(values):
    """The powers of each equation among the columns of an array."""
    columns = tuple(Column(Field(j, "number"), own.copy()) for j, own in enumerate(values.T))
    codebook, rows = Codebook(tuple(map(fit_coding, columns)), None, False), np.arange(len(values))
    cells = Cells(codebook, Rows(columns), rows, rows >= 0)
    with np.errstate(all="ignore"):
        return [each.powers for each in find_equations(cells, list(range(len(columns))), Run())]


@pytest.mark.parametrize(
    ("rows", "parts", "wrong"), [(50, 4, 5), (50, 10, 5), (180, 10, 12), (1_000, 25, 30)]
)
def test_a_sum_is_found_however_long_and_not_among_shuffled_columns(rng, rows, parts, wrong):
    values = (rng.lognormal(3, 0.5, (rows, parts + 3)) * rng.lognormal(0, 0.5, (rows, 1))).round(2)
    values[:, -1] = values[:, :parts].sum(axis=1).round(2)
    values[range(wrong), rng.integers(-1, parts, wrong)] *= rng.choice([2, 10, 1_000], wrong)
    assert equations(values) == [{parts + 2: 1} | dict.fromkeys(range(parts), -1)]
    assert equations(rng.permuted(values, axis=0)) == []


@pytest.mark.parametrize("signs", [(1,), (-1,), (1, -1, 1)])
@pytest.mark.parametrize("filled", [3, 15])
def test_terms_that_are_mostly_zero_belong_to_their_sum(rng, signs, filled):
    frame = pd.DataFrame(
        rng.uniform(100, 900, (1_000, 2)).round(2), columns=["capital", "interest"]
    )
    total = frame.sum(axis=1)
    for slot, sign in enumerate(signs):
        fees = np.where(frame.index // filled == slot, rng.uniform(15, 45, 1_000).round(2), 0)
        frame[f"fee {slot}"], total = fees, total + sign * fees
    frame["total"] = total.round(2)
    frame.loc[500, "total"] += 3
    assert frame.outliers.report().cells.query("cause == 'law'").index.tolist() == [500]


def test_a_sum_with_many_near_misses_is_only_an_estimate(rng):
    values = rng.uniform(10, 90, (2_000, 3)).round(1)
    values[:, 2] = values[:, :2].sum(axis=1).round(1)
    far, near = values.copy(), values.copy()
    far[:40, 2] += 5
    near[:40, 2] += 0.2  # Rounding allows 0.15.
    assert equations(far) == [{2: 1, 0: -1, 1: -1}]
    assert equations(near) == []


def test_zeros_and_ones_that_mostly_exclude_each_other_are_no_sum(rng):
    party = rng.random(430) < 0.5
    vote = party == (rng.random(430) < 0.045)
    assert equations(np.column_stack([party, vote]).astype(float)) == []


@pytest.mark.parametrize("seed", range(3))
def test_tiny_values_in_a_skewed_positive_column_are_found(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"area": rng.lognormal(4.85, 0.55, 3_000).round()})
    assert len(frame.outliers.find()) <= 3
    frame.loc[:29, "area"] = rng.integers(0, 6, 30)
    found = frame.outliers.find()
    assert 25 <= np.count_nonzero(found.index < 30) >= len(found) - 3


def test_a_shape_is_predicted_by_the_ratio_of_two_like_columns(rng):
    width, shape = rng.lognormal(2, 0.7, 2_000), rng.normal(60, 1.5, 2_000)
    frame = pd.DataFrame({"width": width, "height": width * shape / 100})
    frame["shape"] = shape + rng.normal(0, 0.05, 2_000)
    frame["weight"] = frame.height * rng.normal(3, 0.003, 2_000)
    frame["girth"] = frame.width * rng.normal(4, 0.004, 2_000)
    frame.loc[:4, "shape"] += 2
    found = frame.outliers.find()
    tables.assert_finds(found, range(5))
    assert set(found.column[range(5)]) == {"shape"}


def test_each_context_may_have_a_week_of_its_own(rng):
    day = pd.date_range("2023-01-02", periods=400)
    frame = pd.concat(
        pd.DataFrame({"shop": shop, "day": day, "sales": 500 + 300 * (day.day_of_week == busy)})
        for shop, busy in {"north": 0, "south": 3, "west": 5}.items()
    ).reset_index(drop=True)
    frame["sales"] += rng.integers(-20, 21, len(frame))
    frame.loc[[70, 470], "sales"] = [500, 800]
    tables.assert_finds(frame.outliers.find(context="shop", time="day"), [70, 470])


def test_the_tails_of_normal_rows_have_their_chances_and_their_density(rng):
    tails, grid = fit_tail_model(rng.normal(size=20_000)), np.linspace(-9, 9, 3_601)
    chances = np.exp(-tails.neg_log_p(np.array([0, 1, -1.96, 2.58, np.nan])))
    assert chances == pytest.approx([1, 0.317, 0.05, 0.01, 1], rel=0.2)
    assert tails.usual == pytest.approx((-1.96, 1.96), abs=0.08)
    assert np.exp(tails.log_density(grid)).sum() * 0.005 == pytest.approx(1, abs=0.01)
