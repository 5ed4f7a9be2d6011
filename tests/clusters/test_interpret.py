import io
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import tables
from scipy.stats import median_abs_deviation

from pandas_outlier import OutlierWarning

COLUMNS = list("abcdefg")


@pytest.fixture
def frame():
    frame = tables.clustered(300)
    frame.loc[7, "a"] = np.nan
    return frame


def wide(frame, selection, **keywords):
    return frame.outliers.interpret(selection, layout="wide", **keywords)


@pytest.mark.parametrize("normed", [True, False])
@pytest.mark.parametrize("robust", [True, False])
def test_every_layout_equals_a_groupby(frame, normed, robust):
    def mad(values):
        return median_abs_deviation(values, scale="normal", nan_policy="omit")

    groups = frame[COLUMNS].groupby(frame.cluster)
    center = groups.transform("median" if robust else "mean")
    spread = groups.transform(mad if robust else "std")
    expected = (frame[COLUMNS] - center) / (spread if normed else 1)
    selection = frame.outliers.selectfeatures(n_out=3)
    pairs, by_feature, long = (
        selection.interpret(normed, layout=layout, robust=robust)
        for layout in ("pairs", "wide", "long")
    )
    assert long.columns.tolist() == [
        "cluster",
        "outlier",
        "rank",
        "feature",
        "value",
        "level",
        "center",
        "spread",
        "distance",
    ]
    for row in (0, 1, 2, 7, 299):
        chosen = selection.features.loc[frame.cluster[row]].tolist()
        distances = pytest.approx(expected.loc[row, chosen].tolist(), nan_ok=True)
        assert pairs.loc[row].iloc[::2].tolist() == long.feature[row].tolist() == chosen
        assert pairs.loc[row].iloc[1::2].tolist() == distances
        assert by_feature.loc[row, chosen].tolist() == distances
        assert by_feature.loc[row].drop(chosen).isna().all()
        assert long.distance[row].tolist() == distances
        for name, table in {"value": frame, "center": center, "spread": spread}.items():
            assert long[name][row].tolist() == pytest.approx(
                table.loc[row, chosen].tolist(), nan_ok=True
            )


def test_a_category_is_named_and_measured_by_its_own_indicator():
    frame = pd.DataFrame({"plan": ["gold", "basic", "basic", "basic"], "cluster": "one"})
    pairs = frame.outliers.interpret({"one": ["plan"]})
    assert pairs.feature_1.tolist() == ["plan=gold"] + ["plan=basic"] * 3
    assert pairs.distance_1.tolist() == pytest.approx([0.75 / 0.5] + [0.25 / 0.5] * 3)


@pytest.mark.parametrize("levels", [2, 3, 51])
def test_an_ordinary_level_is_one_away_however_many_there_are(levels):
    states = [f"state {row % levels}" for row in range(100 * levels)]
    frame = pd.DataFrame({"state": states, "cluster": "one"})
    long = frame.outliers.interpret({"one": ["state"]}, layout="long")
    assert long.distance.to_numpy() == pytest.approx(1, abs=0.003)
    assert long.distance.tolist() == pytest.approx(list((long.value - long.center) / long.spread))


@pytest.mark.parametrize("layout", ["pairs", "wide", "long"])
def test_layouts_can_be_written(frame, layout):
    frame = frame.assign(plan=["gold", None, "plus"] * 100, day=pd.date_range("2024", periods=300))
    frame.loc[3, "outlier"] = np.nan
    with pytest.warns(OutlierWarning, match="Left out 1 of 300 rows"):
        result = frame.outliers.interpret(n_out=9, layout=layout)
    assert pd.read_parquet(io.BytesIO(result.to_parquet())).shape == result.shape
    assert pd.read_csv(io.StringIO(result.to_csv()), index_col=0).shape == result.shape


def test_a_row_without_a_score_is_left_out_and_kept_as_missing(frame):
    expected = frame.drop(index=3).outliers.selectfeatures().interpret()
    frame.loc[3, "outlier"] = np.nan
    with pytest.warns(OutlierWarning, match="'outlier' is missing"):
        found = frame.outliers.selectfeatures().interpret()
    assert found.loc[3].isna().all()
    pd.testing.assert_frame_equal(found.drop(index=3), expected)


def test_features_chosen_by_hand(frame):
    selection = frame.outliers.selectfeatures(n_out=2)
    pd.testing.assert_frame_equal(
        frame.outliers.interpret(selection.features), selection.interpret()
    )
    edited = selection.features
    edited.loc["1", 1] = "g"
    assert frame.outliers.interpret(edited).feature_1[:2].tolist() == ["a", "g"]
    assert selection.features.loc["1", 1] == "b"
    ragged = frame.outliers.interpret({0: ["a", "b"], 1: "c", 2: ["d"]})
    assert ragged.feature_2[:3].isna().tolist() == [False, True, True]
    with pytest.raises(ValueError, match="no entry for cluster '2'"):
        frame.outliers.interpret({"0": ["a"], "1": ["a"]})
    with pytest.raises(ValueError, match="selected_features contradicts n_out"):
        frame.outliers.interpret(selection, n_out=3)


@pytest.mark.parametrize(
    ("selected", "error", "message"),
    [
        (["a"], TypeError, "must be the result of selectfeatures.*got list"),
        ({0: "a", "0": "b"}, ValueError, "names a cluster twice"),
        ({0: [], 1: [], 2: []}, ValueError, "names no column"),
    ],
)
def test_features_that_cannot_be_used(frame, selected, error, message):
    with pytest.raises(error, match=message):
        frame.outliers.interpret(selected)


def test_without_a_selection_it_selects_first(frame):
    expected = frame.outliers.selectfeatures().interpret()
    pd.testing.assert_frame_equal(frame.outliers.interpret(n_out=5), expected)
    with pytest.warns(OutlierWarning, match="defaults"):
        pd.testing.assert_frame_equal(frame.outliers.interpret(), expected)


def test_other_rows_are_measured_against_the_clusters_as_first_seen(frame):
    selection = frame.outliers.selectfeatures()
    expected = selection.interpret().iloc[10:14]
    few = frame.iloc[10:14].drop(columns="outlier")
    frame[COLUMNS] *= 100
    pd.testing.assert_frame_equal(few.outliers.interpret(selection), expected)
    pd.testing.assert_frame_equal(selection.interpret().iloc[10:14], expected)
    with pytest.raises(KeyError, match="no column 'a'"):
        few.drop(columns="a").outliers.interpret(selection)


def test_a_new_cluster_label_is_noise_and_a_new_category_the_rarest(frame):
    frame["plan"] = np.where(frame.index < 30, "gold", "basic")
    selection = frame.outliers.selectfeatures(n_out=8)
    with pytest.warns(OutlierWarning, match="New cluster labels in 'cluster': 'x'"):
        found = wide(frame[:3].assign(cluster="x"), selection)
    pd.testing.assert_frame_equal(found, wide(frame[:3], selection))
    with pytest.warns(OutlierWarning, match="New categories in 'plan' \\(such as 'iron'\\)"):
        found = wide(frame[:3].assign(plan="iron"), selection)
    pd.testing.assert_frame_equal(found, wide(frame[:3], selection))


@pytest.mark.parametrize(
    ("label", "keywords", "warning"),
    [
        ("-1", {}, "labelled '-1' are noise"),
        ("alone", {}, "Clusters of one row \\('alone'\\)"),
        (None, {}, None),
        ("junk", {"noise": ["junk"]}, None),
    ],
)
def test_noise_and_lone_rows_are_measured_against_the_nearest_cluster(
    frame, label, keywords, warning
):
    without = frame.drop(index=4).outliers.selectfeatures(n_out=7)
    expected = wide(frame, without)  # Row 4 against cluster "1", of which it is no part.
    frame.loc[4, "cluster"] = label
    with pytest.warns(OutlierWarning, match=warning) if warning else nullcontext():
        found = frame.outliers.interpret(n_out=7, layout="wide", **keywords)
        scores = frame.outliers.score(ignore="outlier", **keywords)
    pd.testing.assert_frame_equal(found, expected)
    assert scores[4] == pytest.approx(np.linalg.norm(expected.loc[4]))


def test_an_empty_noise_list_makes_negative_labels_clusters(frame):
    frame["cluster"] = frame.cluster.replace({"2": "-1"})
    assert frame.outliers.selectfeatures(noise=[]).features.index.tolist() == ["-1", "0", "1"]


def test_no_spread_gives_zero_on_the_value_and_infinity_elsewhere(frame):
    frame.loc[frame.cluster == "0", "g"] = 0.1
    selection = frame.outliers.selectfeatures(n_out=7)
    new = frame.loc[[0, 3, 6]].assign(g=[0.1, 0.2, 0.0])
    for robust in (True, False):
        assert wide(new, selection, robust=robust).g.tolist() == [0, np.inf, -np.inf]


def test_the_standard_deviation_stands_in_for_a_mad_of_zero():
    frame = pd.DataFrame({"x": [1.0, 1, 1, 1, 6], "cluster": "one"})
    distances = frame.outliers.interpret({"one": ["x"]}, robust=True).distance_1
    assert distances.tolist() == pytest.approx([0, 0, 0, 0, 5 / frame.x.std()])


@pytest.mark.parametrize("normed", [True, False])
def test_the_farthest_feature_can_come_first(normed):
    frame = tables.clustered().assign(a=lambda df: df.a * 1_000)
    selection = frame.outliers.selectfeatures(n_out=3)
    farthest = selection.interpret(layout="wide").abs().idxmax(axis=1)
    pairs = frame.outliers.interpret(selection, normed, order="distance")
    assert pairs.feature_1.tolist() == farthest.tolist()
    long, usual = (
        selection.interpret(normed, layout="long", order=o) for o in ("distance", "selected")
    )
    assert long.feature[long["rank"] == 1].tolist() == farthest.tolist()
    by_feature = [
        t.drop(columns="rank").set_index("feature", append=True).sort_index() for t in (long, usual)
    ]
    pd.testing.assert_frame_equal(*by_feature)


def test_cluster_labels_stay_labels_as_a_context():
    frame = tables.clustered()
    peers = frame.outliers.find(top=9, context="cluster", ignore="outlier").peers.dropna()
    assert peers.str.contains("cluster == '[012]'").all()
