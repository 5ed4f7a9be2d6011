"""Which way each cluster differs, selecting without a score, and columns that repeat another."""

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning

COLUMNS = ["cluster", "rank", "feature", "center", "others", "level", "direction", "statistic"]


@pytest.fixture
def frame():
    return tables.clustered().drop(columns="outlier")


def lines_of(frame, feature):
    profile = frame.outliers.selectfeatures(None, n_out=frame.shape[1] - 1).profile()
    return profile[profile.feature == feature].set_index("cluster")


def test_centers_are_means_and_directions_follow_them(frame):
    selection = frame.outliers.selectfeatures(None, n_out=7)
    profile = selection.profile()
    assert list(profile) == COLUMNS
    assert profile.feature.tolist() == selection.features.to_numpy().ravel().tolist()
    for line in profile.itertuples():
        values, is_own = frame[line.feature], frame.cluster == line.cluster
        assert (line.center, line.others) == pytest.approx(
            (values[is_own].mean(), values[~is_own].mean())
        )
    assert profile[profile["rank"] == 1].direction.tolist() == ["high", "low", "high"]
    assert (profile[profile.feature > "c"].direction == "typical").mean() > 0.8
    assert profile.level.isna().all()


def test_a_category_gives_its_most_overrepresented_level(frame):
    frame["plan"] = np.where((frame.cluster == "0") & (frame.index < 240), "gold", "basic")
    lines = lines_of(frame, "plan")
    assert lines.loc["0", ["level", "center", "others", "direction"]].tolist() == [
        "gold", 0.4, 0, "high",
    ]  # fmt: skip
    assert lines.level["1"] == "basic"


def test_the_luckiest_of_many_levels_is_typical(frame):
    frame["state"] = [f"state {n}" for n in np.random.default_rng(0).integers(50, size=600)]
    assert set(lines_of(frame, "state").direction) == {"typical"}


def test_missing_values_and_dates(frame):
    frame.loc[frame.cluster == "2", "g"] = np.nan
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta(10 * frame.cluster.astype(int), "D")
    assert lines_of(frame, "g").loc["2", ["level", "center", "others"]].tolist() == [
        "missing",
        1,
        0,
    ]
    days = lines_of(frame, "day")
    assert days.direction.tolist() == ["low", "middle", "high"]
    assert (days.level["1"], days.center["1"]) == (
        "2024-01-11",
        pd.Timestamp("2024-01-11").timestamp(),
    )


def test_every_view_shows_the_direction(frame):
    selection = frame.outliers.selectfeatures(None, n_out=1)
    assert "- 1 (200 rows): b (low)" in repr(selection)
    assert "b (low): -6" in selection.to_html()
    assert "highest outlier scores" not in selection.to_html()
    ax = selection.plot()
    texts = [text.get_text() for text in ax.texts]
    assert texts[0::5] == ["a", "b", "c"]
    assert f"b (low): {texts[6].removeprefix('low: ')}" in selection.summary()
    assert ax.get_yticklabels()[1].get_text() == "Cluster 1\n200 rows, 33%"
    own, others = (patch.get_data() for patch in ax.patches[2:4])
    assert own.values.argmin() + 4 < others.values.argmax()


def test_a_lone_cluster_has_no_others(frame):
    selection = frame.assign(cluster="all").outliers.selectfeatures(
        None, heuristic="least_variance"
    )
    assert selection.profile().others.isna().all()
    assert "typical" not in selection.to_html()


@pytest.mark.parametrize("heuristic", ["discriminating", "least_variance"])
def test_without_a_score_the_choice_is_the_same(frame, heuristic):
    scored = tables.clustered().outliers
    without = frame.outliers.selectfeatures(None, heuristic=heuristic)
    assert without.features.equals(scored.selectfeatures(heuristic=heuristic).features)
    assert frame.outliers.interpret(without).equals(without.interpret())
    with pytest.warns(OutlierWarning, match="'outlier' is used as a covariate"):
        scored.selectfeatures(None, heuristic=heuristic)
    with pytest.raises(ValueError, match="pred_outlier.* predicts a score"):
        frame.outliers.selectfeatures(None, heuristic="pred_outlier")


@pytest.mark.parametrize("heuristic", ["discriminating", "pred_outlier", "least_variance"])
def test_a_rounded_multiple_takes_no_slot(heuristic):
    frame = tables.clustered()
    frame["a"] = (180 + 10 * frame.a).round(1)
    frame["outlier"] += frame.a
    both = frame.assign(charge=(0.045 * frame.a).round(2), double=-2 * frame.a)
    chosen = both.outliers.selectfeatures(n_out=9, heuristic=heuristic).features
    assert chosen[[8, 9]].isin(["charge", "double"]).all(axis=None)
    assert chosen[1].equals(frame.outliers.selectfeatures(heuristic=heuristic).features[1])


@pytest.mark.parametrize("heuristic", ["discriminating", "least_variance"])
def test_near_copies_take_one_place(frame, heuristic):
    frame = frame.assign(near=frame.a + 0.05 * frame.e, cubed=frame.a**3)
    frame = frame.assign(plan="plan " + frame.cluster, code=frame.cluster.map({"0": "z", "1": "x"}))
    frame.loc[::10, ["plan", "code"]] = "other"
    chosen = frame.outliers.selectfeatures(None, n_out=8, heuristic=heuristic).features
    assert chosen.isin(["a", "near", "cubed"]).sum(axis=1).tolist() == [1, 1, 1]
    assert chosen.isin(["plan", "code"]).sum(axis=1).tolist() == [1, 1, 1]


def test_skewed_columns_compare_medians_and_mostly_zero_ones_shares(frame):
    is_own = frame.cluster == "0"
    frame["spend"] = np.exp(frame.d - 2 * is_own)
    frame.loc[0, "spend"] = 1e6
    frame["cash"] = np.exp(frame.e) * (frame.f > np.where(is_own, -2, 0.5))
    frame["tips"] = (frame.index % 12 < 3) * np.exp(frame.g / 9 + 3 * is_own)
    frame, figures = frame.drop(columns=list("defg")), ["center", "others", "direction"]
    expected = {
        "spend": ("median", frame.spend.groupby(~is_own).median(), "low"),
        "cash": ("share", (frame.cash > 0).groupby(~is_own).mean(), "high"),
        "tips": (
            "median where not zero",
            frame.tips[frame.tips > 0].groupby(~is_own).median(),
            "high",
        ),
    }
    for feature, (statistic, centers, direction) in expected.items():
        line = lines_of(frame, feature).loc["0"]
        assert line.statistic == statistic
        assert line[figures].tolist() == pytest.approx([*centers, direction])


def test_medians_that_hardly_differ_are_typical_however_the_ties_fall(frame):
    amounts = np.where(frame.index % 5 < 2, 1_000, (1_000 * np.exp(frame.d)).round())
    frame["amount"] = amounts + 10 * (frame.cluster == "0")
    line = lines_of(frame, "amount").loc["0"]
    assert line[["center", "others", "direction"]].tolist() == [1_010, 1_000, "typical"]


@pytest.mark.parametrize(
    ("raised_by", "score", "words"),
    [
        ("high", lambda df: df.b, "high values raise"),
        ("low", lambda df: -df.b, "low values raise"),
        (
            "extreme",
            lambda df: (df.b - df.b.groupby(df.cluster).transform("mean")).abs(),
            "both high and low values raise",
        ),
        ("gold", lambda df: df.b / 9 + (df.plan == "gold"), '"gold" raises'),
        ("missing", lambda df: df.b / 9 + df.g.isna(), '"missing" raises'),
    ],
)
def test_pred_outlier_says_which_values_raise_the_score(frame, raised_by, score, words):
    frame = frame.assign(plan=np.where(frame.d > 1, "gold", "basic"), g=frame.g.mask(frame.e > 1))
    selection = frame.outliers.selectfeatures(
        score(frame).to_numpy() + 1, n_out=2, heuristic="pred_outlier"
    )
    assert selection.profile().raised_by[::2].tolist() == [raised_by] * 3
    assert selection.summary().count(f"({words} the score): ") >= 3
    assert "(low)" not in selection.summary() + repr(selection)
