"""Labels and scores that are given as a Series or an array, in place of a column."""

import numpy as np
import pandas as pd
import pytest
import tables

import pandas_outlier
from pandas_outlier import OutlierWarning

FLAGGED = tables.shifted(60, 3).set_axis(range(200, 80, -2))
CLUSTERED = tables.clustered(90).set_axis(range(200, 20, -2))
FORMS = {
    "array": lambda series: series.to_numpy(),
    "list": lambda series: series.tolist(),
    "categorical": lambda series: pd.Categorical(series) if series.nunique() < 9 else series.array,
    "shuffled": lambda series: series.sample(frac=1, random_state=0).rename(None),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_flags_give_what_their_column_would(form):
    bare, flags = FLAGGED.drop(columns="bad").outliers, form(FLAGGED.bad)
    found = bare.describe_subspace(flags)
    assert found.explained.equals(FLAGGED.index[:4])
    assert (found.features, found.settings["outlier_col"]) == (["c"], None)
    assert bare.all_subspaces(flags).equals(FLAGGED.outliers.all_subspaces("bad"))
    assert bare.describe_rules(flags).rules == FLAGGED.outliers.describe_rules("bad").rules
    assert bare.explain(flags).equals(FLAGGED.outliers.explain("bad"))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_clusters_and_scores_give_what_their_columns_would(form):
    bare, whole = CLUSTERED.drop(columns=["cluster", "outlier"]), CLUSTERED.outliers
    labels, scores = form(CLUSTERED.cluster), form(CLUSTERED.outlier)
    assert bare.outliers.score(labels).equals(whole.score(ignore="outlier"))
    selection = bare.outliers.selectfeatures(scores, labels, 2)
    expected = whole.selectfeatures(n_out=2).interpret(layout="long")
    assert bare.outliers.interpret(selection, layout="long").equals(expected)
    at_once = bare.outliers.interpret(outlier=scores, cluster=labels, n_out=2, layout="long")
    assert at_once.equals(expected)


def test_other_rows_need_their_own_labels(tmp_path):
    bare, labels = CLUSTERED.drop(columns=["cluster", "outlier"]), CLUSTERED.cluster.to_numpy()
    selection = bare.outliers.selectfeatures(None, labels, 2)
    with pytest.raises(ValueError, match="other rows. Pass their labels in cluster="):
        (bare + 1).outliers.interpret(selection)
    selection.save(tmp_path / "clusters.json")
    loaded = pandas_outlier.load(tmp_path / "clusters.json")
    assert bare.outliers.interpret(loaded, cluster=labels).equals(selection.interpret())
    assert loaded.score(bare, cluster=labels).equals(bare.outliers.score(labels))


def test_a_column_of_the_frame_is_no_feature_but_one_that_labels_were_made_from_is():
    assert FLAGGED.outliers.describe_subspace(FLAGGED.bad).settings["features"] == ["a", "b", "c"]
    with pytest.warns(OutlierWarning, match="named like the column 'c'.*ignore="):
        FLAGGED.outliers.describe_subspace(FLAGGED.c > 9, ignore="bad")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (np.ones(59), r"each of the 60 rows; got values of shape \(59,\)"),
        (np.ones((60, 1)), r"shape \(60, 1\)"),
        (pd.Series(True, index=range(60)), r"none of the frame's labels.*to_numpy"),
        (pd.Series(True, index=[200, 200]), "its index has repeats"),
    ],
)
def test_values_that_do_not_fit_the_rows(flags, message):
    with pytest.raises(ValueError, match=message):
        FLAGGED.outliers.describe_subspace(flags)


def test_rows_that_a_series_lacks_are_left_out_with_a_warning():
    with pytest.warns(OutlierWarning, match="lacks 10 of the frame's labels|Left out 10 of 60"):
        found = FLAGGED.drop(columns="bad").outliers.describe_subspace(FLAGGED.bad.iloc[:50])
    assert found.to_frame().role.isna().tolist() == [False] * 50 + [True] * 10


def test_a_missing_score_column_says_how_to_get_one_or_do_without():
    with pytest.raises(KeyError, match=r"no column 'outlier'.*score\(\).*outlier=None"):
        CLUSTERED.drop(columns="outlier").outliers.selectfeatures()
