"""Every form of `outlier_col`, through every method that takes one."""

import numpy as np
import pandas as pd
import pytest
import tables
from answers import FLAGGED_METHODS, assert_same, describe

from pandas_outlier import OutlierWarning

pytestmark = pytest.mark.parametrize("answer", FLAGGED_METHODS)
CLEAN = tables.shifted(60, 3)


def labelled(outlier, normal, dtype=None):
    return CLEAN.assign(bad=pd.Series([outlier if b else normal for b in CLEAN.bad], dtype=dtype))


@pytest.mark.parametrize(
    ("outlier", "normal", "dtype"),
    [
        (True, False, "boolean"),
        (True, False, "bool[pyarrow]"),
        (True, False, object),
        (1, 0, "Int8"),
        (1.0, 0.0, None),
        (1, 0, "category"),
        (-1, 1, None),
    ],
)
def test_flags(answer, outlier, normal, dtype):
    assert_same(answer(labelled(outlier, normal, dtype)), answer(CLEAN))


@pytest.mark.parametrize(
    ("yes", "no"), [("Yes", " no"), ("TRUE", "false "), ("1", "0"), ("-1", "1")]
)
def test_text_flags_are_cast(answer, yes, no):
    with pytest.warns(OutlierWarning, match="Cast 'bad' from text"):
        assert_same(answer(labelled(yes, no)), answer(CLEAN))


def test_other_labels_need_outlier_value(answer):
    frame = labelled("fraud", "ok")
    with pytest.raises(ValueError, match="holds 'fraud', 'ok'.*outlier_value="):
        answer(frame)
    assert_same(answer(frame, outlier_value="fraud"), answer(CLEAN))
    frame.loc[0, "bad"] = "theft"
    assert_same(answer(frame, outlier_value=["fraud", "theft"]), answer(CLEAN))
    with pytest.warns(OutlierWarning, match="'thief' is not in 'bad'"):
        answer(frame, outlier_value=["fraud", "thief"])
    with pytest.raises(ValueError, match="no outliers.*'scam' is not in 'bad'"):
        answer(frame, outlier_value="scam")


def test_outlier_value_takes_in_other_spellings_and_says_so(answer):
    frame = labelled("fraud", "ok")
    frame.loc[0, "bad"] = " Fraud"
    with pytest.warns(OutlierWarning, match="' Fraud' also count"):
        assert_same(answer(frame, outlier_value="fraud"), answer(CLEAN))


@pytest.mark.parametrize("clusters", [1, 2, 3])
def test_dbscan_labels_need_outlier_value(answer, clusters):
    frame = CLEAN.assign(bad=np.where(CLEAN.bad, -1, np.arange(60) % clusters))
    with pytest.raises(ValueError, match="outlier_value="):
        answer(frame)
    assert_same(answer(frame, outlier_value=-1), answer(CLEAN))


def test_scores_need_top_or_threshold(answer):
    frame = CLEAN.assign(bad=[np.inf, *np.linspace(2, 0.1, 59)])
    with pytest.raises(ValueError, match="top= or threshold="):
        answer(frame)
    for keywords in ({"top": 4}, {"top": 0.07}, {"threshold": frame.bad[3]}):
        assert_same(answer(frame, **keywords), answer(CLEAN))
    with pytest.raises(ValueError, match="top and threshold contradict"):
        answer(frame, top=4, threshold=1)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_a_threshold_is_compared_in_the_scores_own_precision(answer, dtype):
    assert_same(answer(labelled(0.9, 0.1, dtype), threshold=0.9), answer(CLEAN))


def test_a_tie_at_the_top_is_not_broken_by_row_order(answer):
    with pytest.warns(OutlierWarning, match="tied scores.*all 4 rows"):
        assert_same(answer(labelled(9.5, 0.5), top=2), answer(CLEAN))


@pytest.mark.parametrize(("outlier", "keywords"), [(1.0, {}), (9.5, {"threshold": 5})])
def test_a_row_with_a_missing_label_is_left_out(answer, outlier, keywords):
    frame = labelled(outlier, 0.0)
    frame.loc[59, ["bad", "c"]] = [np.nan, 15.0]
    with pytest.warns(OutlierWarning, match="Left out 1 of 60 rows: 'bad' is missing"):
        found = answer(frame, **keywords)
    assert_same(found, answer(CLEAN[:59]) + [np.nan] * (answer is describe))


@pytest.mark.parametrize(
    ("frame", "message"),
    [(labelled(0, 0), "no outliers"), (labelled(1, 1), "no normal rows"), (CLEAN[:0], "empty")],
)
def test_both_kinds_of_row_are_needed(answer, frame, message):
    with pytest.raises(ValueError, match=message):
        answer(frame)


@pytest.mark.filterwarnings("ignore:No subspace sets")
def test_more_outliers_than_normal_rows(answer):
    with pytest.warns(OutlierWarning, match=r"more outliers \(56\).*may be reversed"):
        assert answer(labelled(0, 1)) != answer(CLEAN)
