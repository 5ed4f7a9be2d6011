"""The contributions of `explain_model`, against Shapley values by exact enumeration."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest

from pandas_outlier import OutlierWarning


def exact(score, row, background):
    """Weigh each column's gain over every subset of the others, as Shapley's formula does."""
    labels = list(background)

    def worth(kept):
        return np.mean(score(background.assign(**{label: row[label] for label in kept})))

    return {
        label: sum(
            (worth([*kept, label]) - worth(kept)) / comb(len(labels) - 1, size) / len(labels)
            for size in range(len(labels))
            for kept in combinations([other for other in labels if other != label], size)
        )
        for label in labels
    }


@pytest.fixture
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(42, 4)), columns=[*"abcd"])
    frame.loc[:1] = [[6, 5, 4, 0], [4, 3, 7, 9]]
    return frame


def test_a_score_with_pairwise_interactions_gets_its_exact_values(frame):
    def score(rows):
        return rows.a * rows.b + np.abs(rows.c - rows.a) + 3 * rows.plan.eq("x") * rows.c

    frame["plan"] = np.resize([*"xyz"], len(frame))
    wide = frame.outliers.explain_model(score, top=2, layout="wide")
    assert list(wide) == list(frame)
    for label in (0, 1):
        assert wide.loc[label].to_dict() == pytest.approx(exact(score, frame.loc[label], frame[2:]))
    assert (wide.d == 0).all()


def test_a_forest_gets_nearly_its_exact_values_and_exactly_their_sum(frame):
    model = IsolationForest(n_estimators=10, random_state=0).fit(frame)
    scores = -model.decision_function(frame)
    wide = frame[[*"dcba"]].assign(note="x").outliers.explain_model(model, top=2, layout="wide")
    assert list(wide) == [*"dcba"]
    assert wide.sum(axis=1).tolist() == pytest.approx(scores[wide.index] - scores[2:].mean())
    expected = exact(lambda rows: -model.decision_function(rows), frame.loc[0], frame[2:])
    assert wide.loc[0].to_dict() == pytest.approx(expected, abs=0.02 * wide.loc[0].sum())


def test_all_rows_of_a_long_table_are_compared_with_the_same_typical_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3_000, 10)))

    def low_is_odd(rows):
        return -np.square(rows).sum(axis=1)

    keywords = {"top": 100, "ascending": True, "layout": "wide"}
    wide = frame.outliers.explain_model(low_is_odd, **keywords)
    means = low_is_odd(frame)[wide.index] - wide.sum(axis=1)
    assert np.ptp(means) < 1e-9
    assert means.iloc[0] == pytest.approx(low_is_odd(frame).drop(wide.index).mean(), rel=0.02)
    some = frame.outliers.explain_model(low_is_odd, rows=wide.index[3:5], n_jobs=2, **keywords)
    pd.testing.assert_frame_equal(some, wide[3:5])


def test_a_one_hot_category_gives_its_value_to_the_level_of_the_row():
    frame = pd.get_dummies(pd.Series([*"abab"] * 10 + ["c"]), prefix="plan").assign(x=1.0)

    def score(rows):
        assert (rows.filter(like="plan").sum(axis=1) == 1).all()
        return 2.0 * rows.plan_c

    wide = frame.outliers.explain_model(score, top=1, layout="wide")
    assert wide.loc[40].to_dict() == {"plan_a": 0, "plan_b": 0, "plan_c": 2, "x": 0}
    with pytest.warns(OutlierWarning, match="'plan_c' cannot change without"):
        wide = frame.outliers.explain_model(score, top=1, layout="wide", about=["plan_c", "x"])
    assert list(wide) == ["x"]


def test_about_no_flags_infinite_scores_and_the_time_limit(frame):
    def wide(score=lambda rows: rows.a + rows.b, **keywords):
        return frame.outliers.explain_model(score, layout="wide", **keywords)

    only_b = wide(top=2, about="b").loc[0].to_dict()
    assert only_b == pytest.approx({"b": 5 - frame.b[2:].mean()})
    assert wide(threshold=99).shape == (0, 4)
    infinite = wide(lambda rows: np.where(rows.a > 5, np.inf, 0), threshold=1)
    assert infinite.loc[0].tolist() == [np.inf, 0, 0, 0]
    with pytest.warns(OutlierWarning, match="short for 2 of 2 rows"):
        assert wide(top=2, time_limit=1e-9).isna().all(axis=None)


def test_a_score_that_depends_on_the_other_rows_is_taken_in_the_frame(frame):
    wide = frame.outliers.explain_model(lambda rows: rows.d.rank(), top=1, layout="wide")
    assert wide.loc[1].tolist() == pytest.approx([0, 0, 0, 42 - 21.5])


def test_a_row_that_no_small_change_clears_gets_its_largest_contributions():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 9))).add_prefix("x")
    frame.iloc[0, :7] = [20, 50, 30, 70, 40, 60, 10]
    found = frame.outliers.explain_model(
        lambda rows: rows.abs().sum(axis=1), top=1, max_features=4
    ).loc[0]
    assert not found.cleared
    assert found.features == ["x3", "x5", "x1", "x4"]
    assert found.reason == (
        "No change of up to 4 cells was found that clears it. "
        "Its score is raised most by x3 = 70, x5 = 60 and x1 = 50."
    )
    assert found.score_after == pytest.approx(
        sum(map(abs, {**frame.loc[0], **found.changes}.values()))
    )
