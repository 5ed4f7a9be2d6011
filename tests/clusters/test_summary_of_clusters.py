"""Clusters that no line separates, and what the summary says of clusters and their worst rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import tables
from markupsafe import escape


def bands(rows=300, columns=6, sizes=(1, 1, 1), seed=0):
    frame = tables.noise(rows, columns, seed=seed).drop(columns="bad")
    band = np.resize(np.repeat([0, 1, 2], sizes), rows)
    frame["income"] = 20 + 30 * band + np.random.default_rng(seed + 1).normal(0, 4, rows)
    return frame.assign(cluster=np.array(["low", "mid", "high"])[band])


@pytest.mark.parametrize("frame", [bands(), bands(sizes=(6, 2, 1)), bands(150, 100)])
def test_a_cluster_between_others_gets_the_column_that_makes_it(frame):
    selection = frame.outliers.selectfeatures(None, n_out=1)
    assert selection.features[1].tolist() == ["income"] * 3
    assert selection.profile().direction.tolist() == ["high", "low", "middle"]
    line = re.search(
        r"middle\): 90% of rows have (\S+) to (\S+) vs (\S+) to (\S+)", selection.summary()
    )
    ends, is_own = list(map(float, line.groups())), frame.cluster == "mid"
    assert frame.income[is_own].between(*ends[:2]).mean() == pytest.approx(0.9, abs=0.05)
    assert frame.income[~is_own].between(*ends[2:]).mean() == pytest.approx(0.9, abs=0.05)


def test_a_ring_is_spread_out_around_its_core():
    frame = tables.noise(400, 5).drop(columns="bad")
    angle, is_ring = np.arange(400), np.arange(400) % 2 == 0
    frame["b"] += 9 * is_ring * np.sin(angle)
    frame["d"] += 9 * is_ring * np.cos(angle)
    selection = frame.outliers.selectfeatures(None, np.where(is_ring, "ring", "core"), 2)
    assert selection.features.apply(set, axis=1).tolist() == [{"b", "d"}] * 2
    assert selection.profile().direction.tolist() == ["middle"] * 2 + ["spread out"] * 2
    assert "b (spread out)" in repr(selection)


def test_random_clusters_are_neither_in_the_middle_nor_spread_out():
    frame = tables.noise(600, 12).drop(columns="bad")
    profile = frame.outliers.selectfeatures(None, (frame.index % 6).astype(str)).profile()
    assert set(profile.direction) <= {"typical", "high", "low"}


def test_a_level_comes_with_its_shares():
    frame = pd.DataFrame({"cluster": np.repeat(["a", "b"], 100), "status": ["wed", "single"] * 100})
    frame.loc[:16, "status"] = "widowed"
    selection = frame.outliers.selectfeatures(None)
    assert "Cluster a (100 rows, 50%):\n- status: widowed in 17% vs 0%" in selection.summary()
    assert "status (widowed in 17% vs 0%)" in repr(selection)


def test_the_worst_row_is_explained_by_a_column_that_was_not_selected():
    frame = tables.clustered().drop(columns="outlier")
    frame.loc[7, "g"] = 25
    scores = frame.outliers.score()
    selection = frame.outliers.selectfeatures(scores, n_out=1)
    own = frame.g[frame.cluster == "1"].drop(7)
    distance = (25 - own.mean()) / own.std()
    why = f"g is 25 ({distance:.1f} sd above the cluster's usual {own.mean():.4f}"
    assert (
        f"Row 7 scores {scores[7]:.3g}: {why}, and far outside its range)." in selection.summary()
    )
    assert why.replace("'", "&#39;") in selection.to_html()
    assert "worst row 7: 25" in {text.get_text() for text in selection.plot().texts}
    bars = [label.get_text() for label in selection.plot(rows=[7]).get_yticklabels()]
    assert bars == ["g = 25", f"b = {frame.b[7]:.3g}"]
    cluster = json.loads(json.dumps(selection.to_dict(), allow_nan=False))["clusters"][1]
    assert (cluster["cluster"], cluster["rows"]) == ("1", 200)
    assert cluster["features"][0]["center"] == selection.profile().center[1]
    assert [row["row"] for row in cluster["worst_rows"]] == list(
        scores[frame.cluster == "1"].nlargest(3).index
    )
    assert cluster["worst_rows"][0]["columns"] == [
        {
            "column": "g",
            "value": 25,
            "center": pytest.approx(own.mean()),
            "distance": pytest.approx(distance),
            "selected": False,
        }
    ]


def test_noise_and_odd_cells_are_worded_for_what_they_are():
    frame = pd.DataFrame({"cluster": ["a", "b"] * 30 + ["stray"], "x": [*range(60), 30]})
    frame["fee"], frame["plan"] = [1, 2] * 30 + [2.5], ["gold"] + ["basic"] * 60
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta([0, 1, 2, 400] + [3, 4, 5] * 19, "D")
    frame["outlier"] = [9, 0, 0, 9, 8] + [0] * 55 + [50]
    selection = frame.outliers.selectfeatures(noise="stray")
    summary = selection.summary()
    assert "; plan is gold (found in 3.3% of the cluster)" in summary
    assert "Row 3 scores 9: day is 2025-02-04 (" in summary
    assert "Row 4 scores 8: no one column is far out." in summary
    assert "Noise (1 row, 1.6%):\n- Row 60 scores 50: fee is 2.5 (all of cluster b has 2" in summary
    assert json.dumps(selection.to_dict(), allow_nan=False).count('"distance": "inf"') == 0


def test_a_mean_date_has_no_time_of_day_where_dates_lie_weeks_apart():
    rng, later = np.random.default_rng(0), np.arange(300) % 3
    moments = pd.Timestamp("2024") + pd.to_timedelta(rng.normal(300 * later, 40), "D").round("s")
    frame = pd.DataFrame({"joined": moments, "cluster": later.astype(str)})
    summary = frame.outliers.selectfeatures(frame.outliers.score()).summary()
    means = frame.groupby("cluster").joined.mean().dt.strftime("%Y-%m-%d")
    assert set(re.findall(r"usual ([^,)]*)", summary)) == set(means)


def test_the_plot_marks_log_axes_names_the_worst_level_and_repeats_no_panel():
    frame = tables.clustered().drop(columns=[*"defg", "outlier"])
    frame["a"] = np.exp(frame.a)
    frame["home"] = np.resize(["own", "rent", "family", "council", "boat"], 600)
    frame.loc[0, "a"], frame.loc[1, "home"] = 1e7, "tent"
    ax = frame.outliers.selectfeatures((frame.index < 2) * 1.0, n_out=1).plot()
    lines = [{t.get_text() for t in ax.texts if y < t.get_position()[1] < y + 1} for y in (0, 1)]
    assert "(drawn on the left)" in lines[0]
    assert [any(text.endswith("(log)") for text in line) for line in lines] == [True, False]
    assert {"worst row 1: tent", "tent"} <= lines[1]


def test_rules_are_queries_whose_figures_can_be_recounted():
    frame = bands().rename(columns={"income": "net income"})
    frame.loc[::20, "cluster"] = None
    frame.loc[1::25, "cluster"] = "scattered"
    selection = frame.outliers.selectfeatures(None, n_out=2)
    rules = selection.rules
    assert rules.index.equals(selection.features.index)
    assert rules.loc["scattered"].isna().all()
    for cluster, (rule, precision, recall) in rules.drop(index="scattered").iterrows():
        matched = frame.query(rule).cluster == cluster
        assert precision == pytest.approx(matched.mean())
        assert recall == pytest.approx(matched.sum() / (frame.cluster == cluster).sum())
        assert min(precision, recall) > 0.85
        assert f"Rule: {rule} (" in selection.summary()
        assert str(escape(rule)) in selection.to_html()


def test_random_clusters_get_no_rule():
    frame = tables.noise(120, 8).drop(columns="bad")
    for labels in (frame.index % 2, frame.index % 10 > 0):
        assert frame.outliers.selectfeatures(None, labels.astype(str)).rules.rule.isna().all()


def test_a_rule_that_query_cannot_express_is_still_shown():
    frame = bands().assign(income=lambda df: df.income.map("${:.2f}".format))
    with pytest.warns(UserWarning, match="'income'"):
        selection = frame.outliers.selectfeatures(None, n_out=1)
    assert "Rule: income " in selection.summary()
    with pytest.warns(UserWarning, match="shown only in the summary"):
        assert selection.rules.rule.isna().all()


@pytest.mark.parametrize("heuristic", ["discriminating", "least_variance"])
def test_the_summary_says_what_sets_noise_apart_even_beside_one_cluster(heuristic):
    frame = tables.noise(500, 5).drop(columns="bad")
    is_noise = frame.index < 80
    frame.loc[is_noise, "b"] *= 6
    frame.loc[is_noise, "d"] += 2
    labels = np.where(is_noise, "-1", "0")
    selection = frame.outliers.selectfeatures(None, labels, 3, heuristic, noise=[-1])
    found = {
        each["feature"]: each["direction"] for each in selection.to_dict()["noise"]["features"]
    }
    assert found == {"b": "spread out", "d": "high"}
    assert "- b (spread out)" in selection.summary().split("Noise (80 rows, 16%):")[1]


def test_a_night_cluster_is_described_around_midnight():
    hours = np.resize([22, 23, 0, 1, 2], 300) + np.repeat([0, 8, 16], 100)
    frame = pd.DataFrame({"hour": hours % 24, "cluster": np.repeat(["night", "a", "b"], 100)})
    summary = frame.outliers.selectfeatures(None).summary()
    assert "hour (middle): 90% of rows have 22 to 2 vs 6 to 18" in summary
