"""`score`, and the criterion of `match` that cuts it."""

import base64
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import load

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def low_values(values, rows=400):
    frame = tables.noise(rows, 2, len(values))
    frame.loc[frame.bad, "a"] = values
    return frame


@pytest.mark.parametrize(
    "values", [[-7], [-7, -6.5], np.linspace(-8, -6, 6), np.linspace(-4, -1.5, 40)], ids=len
)
def test_rows_on_the_outliers_side_match_and_those_opposite_do_not(values):
    found = low_values(values).outliers.describe_subspace("bad", features="a")
    new = pd.DataFrame({"a": [-50, -7, 0, 7, 1e6]}, index=list("vwxyz"))
    assert new.index[found.match(new)].tolist() == ["v", "w"]
    assert found.match(new, criterion="isolated").tolist() == [True, True, False, True, True]
    assert found.score(new)[:2].min() > found.score(new)[2:].max()


def test_a_long_tail_opposite_the_outliers_does_not_match():
    frame = low_values(np.linspace(-4, -1, 30)).assign(
        a=lambda df: df.a.where(df.bad, np.exp(df.a))
    )
    found = frame.outliers.describe_subspace("bad", features="a")
    assert found.score(pd.DataFrame({"a": [10, 50, 1e4]})).max() < 0.05


def plain_score(value, normal, outliers, landmarks):
    a, b = (np.sort(abs(x - value))[:k] for x, k in [(normal, 7), (outliers, 3)])
    farther = (abs(landmarks - value) >= b[0]).sum()
    least = min(a[0], b[0])
    return (
        (a.mean() - least)
        / (a.mean() + b.mean() - 2 * least)
        * (1 + farther)
        / (1 + len(landmarks))
    )


def test_the_score_is_as_documented_and_its_cutoff_has_the_best_leave_one_out_f1():
    frame = low_values(np.linspace(-4, -1, 9) + 0.01 * np.arange(9) ** 2, 58)
    found = frame.outliers.describe_subspace("bad", features="a")
    normal, outliers = frame.a[~frame.bad], frame.a[frame.bad]
    new = pd.DataFrame({"a": np.linspace(-6, 3, 200)})
    expected = np.array([plain_score(x, normal, outliers, normal) for x in new.a])
    np.testing.assert_allclose(found.score(new), expected)
    left_out = np.array(
        [
            plain_score(x, *(s[s.index != row] for s in (normal, outliers)), normal)
            for row, x in frame.a.items()
        ]
    )

    def f1(cutoff):
        return (left_out[:9] > cutoff).sum() / (9 + (left_out > cutoff).sum())

    cutoff = found._fitted.cutoff
    assert f1(cutoff) == max(map(f1, left_out))
    assert found.match(new).tolist() == (expected > cutoff).tolist()


def test_each_subspace_is_matched_by_its_own_outliers():
    frame = tables.two_causes()
    found = frame.outliers.describe_subspace("bad", n_subspaces=2)
    assert found.match(frame).tolist() == frame.bad.tolist()
    assert not found.match(frame[4:7].assign(b=5, d=5, f=0)).any()


def test_an_outlier_of_one_context_is_a_pattern_for_the_others():
    frame = low_values([-7, -6, -8]).assign(size=lambda df: np.where(df.index < 200, "s", "l"))
    frame["a"] -= 7 * (frame["size"] == "l")
    found = frame.outliers.describe_subspace("bad", context="size")
    new = pd.DataFrame({"size": [*"ssllx"], "a": [-7, 7, -7, -14, -7]})
    assert found.match(new).tolist() == [True, False, False, True, False]


def test_levels_that_both_classes_hold_score_by_the_outliers_share():
    frame = pd.DataFrame({"kind": list("a" * 60 + "b" * 20 + "a" * 19 + "b" * 301)})
    found = frame.outliers.describe_subspace(frame.index < 80, k_max=30, max_contested=20)
    new = pd.DataFrame({"kind": ["a", "b"]})
    assert found.score(new).tolist() == pytest.approx([60 / 79, 20 / 321])
    assert found.match(new).tolist() == [True, False]


def test_duplicated_rows_do_not_vouch_for_each_other():
    frame = low_values(np.linspace(-3, 0, 12), 150)
    found = pd.concat([frame] * 8).outliers.describe_subspace("bad", features="a")
    _, outliers, normal = found._fitted.validation
    assert 2 * outliers / (96 + outliers + normal) < 0.75


def test_a_saved_model_scores_the_same_and_holds_no_identifier_of_an_outlier(tmp_path):
    frame, new = tables.two_causes(), tables.two_causes(60, seed=5)
    found = frame.outliers.describe_subspace("bad", n_subspaces=2)
    found.save(path := tmp_path / "model.json")
    load(path).save(path)
    assert load(path).score(new).equals(found.score(new))
    assert load(path).match(new).equals(found.match(new))
    card = 4_111_111_111_111_111
    low_values([card, 90, 95]).outliers.describe_subspace("bad").save(path)
    stored = json.loads(path.read_text())["columns"][0]["values"]
    assert np.frombuffer(base64.b64decode(stored))[-3:].tolist() == [4e15, 90, 95]


def test_a_file_without_outliers_matches_by_isolation_and_has_no_score(tmp_path):
    load(Path(__file__).parents[1] / "saved/format_1/subspaces.json").save(tmp_path / "again.json")
    model = load(tmp_path / "again.json")
    with pytest.raises(ValueError, match="holds no outliers"):
        model.score(pd.DataFrame())
    with pytest.raises(ValueError, match="holds no outliers"):
        model.match(pd.DataFrame(), criterion="similar")
    with pytest.raises(ValueError, match="criterion must be one of 'similar', 'isolated'"):
        model.match(pd.DataFrame(), criterion="near")
