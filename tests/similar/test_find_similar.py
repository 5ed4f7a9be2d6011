"""`find_similar` ranks the known outliers' likes first, and its sentences can be recounted."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from pandas_outlier import OutlierWarning

ROWS, FAULTY = 400, 20


def parts(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "mass": rng.lognormal(3, 1, ROWS),
            "width": rng.normal(50, 5, ROWS).round(1).astype("float32"),
            "plant": rng.choice(["north", "south", "east"], ROWS),
            "made": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D"),
            "gloss": np.where(rng.random(ROWS) < 0.01, np.nan, rng.integers(0, 9_000, ROWS)),
        }
    )


FAULTS = {
    "mass": np.linspace(0.1, 0.7, FAULTY) ** 1.1,
    "width": np.linspace(70, 80, FAULTY, dtype="float32").round(1),
    "plant": "west",
    "made": pd.date_range("2025-02-01", periods=FAULTY),
    "gloss": np.nan,
}


def faulty(column):
    frame = parts()
    frame.loc[: FAULTY - 1, column] = FAULTS[column]
    return frame


def meets(series, condition):
    """Read one condition of a sentence, such as "at least 3", and apply it with pandas."""
    if condition == "missing":
        return series.isna()
    words, bounds = re.fullmatch(
        r"(=|at least|at most|from|until|between|not missing) ?(.*)", condition
    ).groups()
    if words == "not missing":
        return series.notna()
    read = {"f": lambda text: float(text.replace(",", "")), "M": pd.Timestamp}
    ends = [read.get(series.dtype.kind, str)(text) for text in bounds.split(" and ")]
    if words == "between":
        return (series >= ends[0]) & (series <= ends[1])
    if words == "=":
        return series == ends[0]
    return series >= ends[0] if words in ("at least", "from") else series <= ends[0]


@pytest.mark.parametrize("column", FAULTS)
def test_a_fault_of_any_kind_is_found_named_and_counted_rightly(column):
    frame, is_known = faulty(column), np.isin(np.arange(ROWS), [2, 7, 12, 17])
    ranked = frame.outliers.find_similar(is_known, max_explained=60)
    assert sorted(ranked.index) == list(frame.index[~is_known])
    assert ranked.score.is_monotonic_decreasing
    assert (ranked.index[:32] < FAULTY).sum() >= 14
    assert ranked.features.iloc[0][0] == column
    assert ranked[60:][["features", "reason"]].isna().all(axis=None)
    for row, features, reason in ranked[:60][["features", "reason"]].itertuples():
        if not features:
            assert reason.startswith("None of its values")
            continue
        hits, text, others = re.fullmatch(
            r".* is .*; (?:all )?(\d)(?: of the 4)? known outliers ha(?:s|ve) (.*), "
            r"against (\d+) of the 396 ranked rows\.",
            reason,
        ).groups()
        conditions = re.split(f"(?:^|, | and )({'|'.join(frame)}) ", text)[1:]
        assert conditions[::2] == features
        pairs = zip(features, conditions[1::2], strict=True)
        holds = np.all([meets(frame[label], words) for label, words in pairs], axis=0)
        assert holds[row]
        assert (holds[is_known].sum(), holds[~is_known].sum()) == (int(hits), int(others))


def test_a_level_that_only_a_handful_of_rows_have_is_found():
    frame = parts()
    frame.loc[:6, "plant"] = "west"
    assert {5, 6} <= set(frame.outliers.find_similar(frame.index < 5).index[:5])


def test_two_kinds_of_failure_each_lead_to_their_own_nearest():
    frame = faulty("width")
    frame.loc[20:39, "width"] = np.linspace(20, 28, 20, dtype="float32")
    frame.index = pd.MultiIndex.from_product([["a"], range(ROWS)])
    ranked = frame.outliers.find_similar(np.isin(np.arange(ROWS), [5, 10, 15, 25, 30, 35]))
    kinds = [(own[1] // 20, near[1] // 20) for own, near in ranked.nearest[:34].items()]
    assert min(kinds.count((0, 0)), kinds.count((1, 1))) >= 10
    assert not {(0, 1), (1, 0)} & set(kinds)


def test_one_known_outlier_is_enough_and_rows_need_no_label():
    frame = faulty("width").assign(failed=pd.Series({10: True}))
    ranked = frame.outliers.find_similar("failed")
    assert len(ranked) == ROWS - 1
    assert (ranked.index[:10] < FAULTY).mean() >= 0.8
    assert "; the known outlier has width " in ranked.reason.iloc[0]
    assert (ranked.nearest == 10).all()


def test_the_order_of_rows_and_columns_and_the_workers_change_nothing():
    frame = faulty("mass").assign(failed=lambda rows: rows.index < 3)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(
        frame.outliers.find_similar("failed", max_explained=ROWS).sort_index(),
        shuffled.outliers.find_similar("failed", max_explained=ROWS, n_jobs=2).sort_index(),
    )


def test_hidden_outliers_that_crowd_the_top_draw_no_warning_of_chance():
    frame = parts()
    frame.loc[:159, "width"] += 30
    assert (frame.outliers.find_similar(frame.index < 6).index[:50] < 160).all()


def test_outliers_with_nothing_in_common_get_a_warning_and_still_a_ranking():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", OutlierWarning)
        for seed in range(3):
            assert len(parts(seed).outliers.find_similar(np.arange(ROWS) < 3)) == ROWS - 3
    assert sum("no better than chance" in str(each.message) for each in caught) >= 2


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
@pytest.mark.parametrize(
    "values",
    [
        [1, 2],
        [1, 1, 5],
        [np.nan, np.nan, 1, 1],
        [1e308, 1e308, -1e308, 0, 1e-320, np.inf],
        [2**62, 2**62 + 1, 2**62 + 9, 2**62 + 70],
        pd.to_timedelta([1, 2, 50, 60], "min"),
        pd.to_datetime(["23:00", "01:00", "00:30", "12:00"], format="%H:%M").time,
    ],
)
def test_tiny_tables_and_odd_values_get_an_answer(values):
    frame = pd.DataFrame({"x": values}, index=["same"] * len(values))
    ranked = frame.outliers.find_similar(np.arange(len(frame)) < min(2, len(frame) - 1))
    assert np.isfinite(ranked.score).all()
    assert ranked.reason.notna().all()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="There are no outliers"):
        parts().outliers.find_similar(np.zeros(ROWS, dtype=bool))
    with pytest.raises(ValueError, match="max_explained must be a whole number"):
        parts().outliers.find_similar(np.arange(ROWS) < 1, max_explained=-1)
    assert parts().outliers.find_similar(np.arange(ROWS) < 1, max_explained=0).reason.isna().all()
