"""Clusters that no line separates, and what the summary says of clusters and their worst rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import tables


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
    assert "Cluster a (100 rows, 50%):\n- status = widowed (high): 17% vs 0%" in selection.summary()
    assert "status = widowed (17% vs 0%)" in repr(selection)


def test_the_worst_row_is_explained_by_a_column_that_was_not_selected():
    frame = tables.clustered().drop(columns="outlier")
    frame.loc[7, "g"] = 25
    scores = frame.outliers.score()
    selection = frame.outliers.selectfeatures(scores, n_out=1)
    own = frame.g[frame.cluster == "1"].drop(7)
    distance = (25 - own.mean()) / own.std()
    why = f"g is 25 ({distance:.1f} sd above the cluster's {own.mean():.2f}"
    assert f"Row 7 scores {scores[7]:.3g}: {why}, not selected)." in selection.summary()
    assert why.replace("'", "&#39;") in selection.to_html()
    assert {"row 7", "is 25"} <= {text.get_text() for text in selection.plot().texts}
    assert [label.get_text() for label in selection.plot(rows=[7]).get_yticklabels()] == ["b", "g"]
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
    assert "Row 0 scores 9: plan is gold (as in 3.3% of the cluster)" in summary
    assert "Row 3 scores 9: day is 2025-02-04 (" in summary
    assert "Row 4 scores 8: no one column is far out." in summary
    assert "Noise (1 row, 1.6%):\n- Row 60 scores 50: fee is 2.5 (" in summary
    assert json.dumps(selection.to_dict(), allow_nan=False).count('"distance": "inf"') == 0
