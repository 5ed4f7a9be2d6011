import datetime as dt

import numpy as np
import pandas as pd
import pytest
import tables
from scipy.spatial import distance

from pandas_outlier import load

COLUMNS = list("abcdefg")


@pytest.fixture
def frame():
    frame = tables.clustered(300).drop(columns="outlier")
    return frame.assign(e=frame.e * 1000 + frame.d * 900)


def test_the_three_methods_equal_their_definitions(frame):
    scores = {m: frame.outliers.score(method=m) for m in ("distance", "mahalanobis", "percentile")}
    for _, rows in frame[COLUMNS].groupby(frame.cluster):
        center = [rows.mean().to_numpy()]
        plain = distance.cdist(rows, center, "seuclidean", V=rows.var().to_numpy()).ravel()
        full = distance.cdist(rows, center, "mahalanobis", VI=np.linalg.inv(rows.cov())).ravel()
        assert scores["distance"][rows.index].tolist() == pytest.approx(plain)
        assert scores["mahalanobis"][rows.index].tolist() == pytest.approx(full)
        assert scores["percentile"][rows.index].tolist() == [(plain < d).mean() for d in plain]


@pytest.mark.parametrize("method", ["distance", "mahalanobis", "percentile"])
def test_missing_values_copies_and_categories_do_not_hide_the_worst_row(frame, method):
    frame = frame.assign(copy=frame.a * 2, plan=["p", "p", "q", "q"] * 75)
    frame.loc[[5, 9], ["b", "c"]] = np.nan
    frame.loc[9, "f"] = 15
    scores = frame.outliers.score(method=method)
    assert np.isfinite(scores).all()
    assert scores[frame.cluster == "0"].idxmax() == 9


def test_mahalanobis_tells_rows_apart_in_a_cluster_narrower_than_the_table(frame):
    scores = frame[:15].outliers.score(method="mahalanobis")
    assert scores.round(6).nunique() == 15


def test_an_unknown_method_lists_the_three(frame):
    with pytest.raises(ValueError, match="'distance', 'mahalanobis', 'percentile'"):
        frame.outliers.score(method="cosine")


def test_no_cluster_to_measure_against(frame):
    with pytest.raises(ValueError, match="No cluster has more than one row"):
        frame[:3].outliers.score()


def test_a_category_with_many_levels_weighs_as_much_as_a_number():
    frame = tables.noise(4_000, 1).drop(columns="bad").assign(cluster="one")
    frame["zone"] = np.random.default_rng(0).integers(200, size=4_000).astype(str)
    squares = frame.astype({"zone": "category"}).outliers.score() ** 2
    assert squares.mean() == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("rare", ["student", None])
def test_a_rare_or_missing_level_stands_out_but_does_not_outrank_a_far_number(rare, tmp_path):
    frame = tables.noise(2_000, 3).drop(columns="bad").assign(cluster="one", job=["a", "b"] * 1_000)
    frame.loc[0, "job"], frame.loc[1, "a"] = rare, 12
    scores = frame.outliers.score()
    assert scores.nlargest(2).index.tolist() == [1, 0]
    frame.outliers.selectfeatures(None, heuristic="least_variance").save(tmp_path / "one.json")
    assert load(tmp_path / "one.json").score(frame).equals(scores)


def test_likely_mistakes_draw_warnings(frame):
    with pytest.warns(UserWarning, match="noise names 'nois', but 'cluster' holds '0', '1', '2'"):
        frame.outliers.score(noise="nois")
    with pytest.warns(UserWarning, match="'outlier' is used as a covariate"):
        frame.assign(outlier=frame.outliers.score()).outliers.score()
    with pytest.warns(UserWarning, match="Nothing predicts 'outlier' in cluster '0', '1', '2'"):
        frame.assign(outlier=1).outliers.selectfeatures(heuristic="pred_outlier")


@pytest.mark.parametrize("method", ["distance", "mahalanobis"])
def test_a_row_with_missing_cells_is_scaled_up_to_the_full_width(frame, method):
    frame.loc[0, COLUMNS[1:]] = np.nan
    own = frame.a[frame.cluster == "0"]
    spread = own.std() if method == "distance" else own[1:].std()  # Of the complete rows.
    expected = abs(own[0] - own.mean()) / spread * np.sqrt(len(COLUMNS))
    assert frame.outliers.score(method=method)[0] == pytest.approx(expected)


def test_mahalanobis_with_missing_values_is_over_the_columns_that_a_row_has(frame):
    own = frame[frame.cluster == "0"].assign(b=lambda df: df.b + df.a, c=lambda df: df.c - df.d)
    own[COLUMNS] = own[COLUMNS].mask(
        np.random.default_rng(0).random((len(own), len(COLUMNS))) < 0.1
    )
    values, covariance = own[COLUMNS] - own[COLUMNS].mean(), own[COLUMNS].dropna().cov()
    for label, score in own.outliers.score(method="mahalanobis").items():
        has = values.loc[label].dropna()
        squared = has @ np.linalg.solve(covariance.loc[has.index, has.index], has)
        assert score**2 == pytest.approx(squared * len(COLUMNS) / len(has))


@pytest.mark.parametrize("method", ["distance", "mahalanobis"])
@pytest.mark.parametrize(("size", "gross"), [(3, 1), (5, 2), (12, 3), (100, 8)])
def test_gross_values_mask_neither_themselves_nor_each_other(size, gross, method):
    frame = tables.noise(600, 3).drop(columns="bad")
    frame.loc[: gross - 1, "b"] = 40 + np.arange(gross)
    scores = frame.outliers.score(np.arange(600) // size, method=method)
    assert set(scores.nlargest(gross).index) == set(range(gross))
    assert scores[0] > 15


@pytest.mark.parametrize("size", [2, 4, 9])
def test_a_tiny_cluster_is_scored_against_the_nearest_large_one(frame, size):
    frame.loc[: size - 1, "cluster"] = "tiny"
    frame.loc[: size - 1, "g"] += 50
    scores = frame.outliers.score()
    assert scores[:size].min() > 35
    assert scores.equals(frame.outliers.selectfeatures(None).score(frame))


@pytest.mark.parametrize("method", ["distance", "mahalanobis"])
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_trivial_amount_in_a_nearly_constant_cluster_does_not_come_first(frame, jitter, method):
    frame["cash"] = np.where(frame.cluster == "0", jitter * frame.g, 900 + 300 * frame.f)
    frame.loc[[0, 3, 1], "cash"] = [11, 4, 3_000]
    assert frame.outliers.score(method=method).idxmax() == 1


def test_a_very_wide_cluster_hides_no_outlier_in_the_others(frame):
    frame.loc[:19, "cluster"] = "wide"
    frame.loc[:19, "g"] *= 1e6
    frame.loc[100, "g"] = 12
    assert frame.outliers.score().idxmax() == 100


def test_scores_are_finite_and_ordered_where_no_cluster_varies(frame):
    frame = frame.assign(fee=frame.cluster.astype(float), plan="plan " + frame.cluster)
    new = frame.loc[[0] * 4].assign(fee=[0, 1, 1e300, 0], plan=["plan 0"] * 3 + ["plan 1"])
    usual, near, far, other_plan = frame.outliers.selectfeatures(None).score(new)
    assert usual < near < other_plan < far < np.inf


@pytest.mark.parametrize("label", ["at", "hour", "PickupHour", "hour_of_day"])
def test_times_of_day_and_hours_wrap_around_midnight(label, tmp_path):
    unwrapped = np.resize([-2, -1, 0, 1, 2], 150) + np.repeat([0, 8, 16], 50)
    unwrapped[0] = 9
    hours = unwrapped % 24
    frame = pd.DataFrame({label: [dt.time(h) for h in hours] if label == "at" else hours})
    frame["cluster"] = np.repeat(["night", "morning", "evening"], 50)
    selection, night = frame.outliers.selectfeatures(None), pd.Series(unwrapped[:50])
    expected = (night - night.mean()) / night.std()
    assert selection.interpret().distance_1[:50].tolist() == pytest.approx(expected.tolist())
    selection.save(tmp_path / "shifts.json")
    scores = load(tmp_path / "shifts.json").score(frame)
    assert scores.equals(frame.outliers.score())
    assert scores[0] > 4 > 2 > scores[1:].max()


@pytest.mark.parametrize("label", ["hours", "pay_per_hour", "PayPerHour"])
def test_amounts_of_hours_do_not_wrap(label):
    frame = pd.DataFrame({label: [0, 1, 2, 1, 23], "cluster": "one"})
    assert frame.outliers.interpret({"one": [label]}, normed=False).distance_1[4] == 23 - 5.4
