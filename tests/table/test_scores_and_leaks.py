import numpy as np
import pytest
import tables
from answers import FLAGGED_METHODS, assert_same
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from pandas_outlier import OutlierWarning

pytestmark = pytest.mark.parametrize("answer", FLAGGED_METHODS)
CLEAN = tables.shifted(300, 3)
VALUES = CLEAN.drop(columns="bad")
DOWNWARD = IsolationForest(n_estimators=50, random_state=0).fit(VALUES).decision_function(VALUES)


def test_a_score_may_run_downward(answer):
    frame, expected = CLEAN.assign(bad=DOWNWARD), answer(CLEAN)
    assert_same(answer(frame, top=4, ascending=True), expected)
    assert_same(answer(frame, threshold=np.sort(DOWNWARD)[3], ascending=True), expected)
    with pytest.warns(OutlierWarning, match="its low end.*ascending=True"):
        answer(frame, top=4)
    with pytest.warns(OutlierWarning, match="its high end.*ascending=False"):
        answer(frame.assign(bad=-DOWNWARD), top=4, ascending=True)
    with pytest.raises(ValueError, match="ascending=True is for a score"):
        answer(CLEAN, ascending=True)


@pytest.mark.parametrize(
    "score", [DOWNWARD, LocalOutlierFactor().fit(VALUES).negative_outlier_factor_]
)
def test_a_detectors_score_beside_its_flag_is_named(answer, score):
    with pytest.warns(OutlierWarning, match="One cutoff on 's' separates.*ignore="):
        answer(CLEAN.assign(s=score))


def test_one_off_names_do_not_restate_the_label(answer, recwarn):
    answer(CLEAN.assign(name=[f"n{row}" if row < 100 else None for row in range(300)]))
    assert not recwarn.list
