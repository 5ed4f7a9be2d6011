import numpy as np
import pandas as pd
import pytest
import tables
from sklearn.linear_model import LogisticRegression

from pandas_outlier import OutlierWarning
from pandas_outlier._clusters.regressions import l1_logistic_path
from pandas_outlier._common.run import Run

HEURISTICS = ["discriminating", "pred_outlier", "least_variance"]


def in_odd_units(frame):
    return frame.assign(a=frame.a * -1e-6, b=frame.b * 1e7 + 3, d=frame.d * -40, e=frame.e * 1e-3)


def test_the_notes_example():
    merged_table = tables.clustered()
    output = merged_table.outliers.selectfeatures(
        outlier="outlier", cluster="cluster", n_out=5, heuristic="discriminating"
    )
    distances = merged_table.outliers.interpret(selected_features=output, normed=True)
    pd.testing.assert_frame_equal(distances, output.interpret(normed=True))
    assert output.features.index.tolist() == output.scores.index.tolist() == ["0", "1", "2"]
    assert output.features.columns.tolist() == output.scores.columns.tolist() == [1, 2, 3, 4, 5]
    assert distances.columns.tolist()[:4] == ["feature_1", "distance_1", "feature_2", "distance_2"]
    assert distances.shape == (600, 10)


@pytest.mark.parametrize("rows", [600, 30_000])
def test_discriminating_recovers_planted_columns(rows):
    selection = in_odd_units(tables.clustered(rows)).outliers.selectfeatures(n_out=1)
    assert selection.features[1].tolist() == ["a", "b", "c"]


def test_the_path_has_the_weights_of_l1_logistic_regressions():
    rng = np.random.default_rng(1)
    terms = rng.normal(size=(30, 300))
    target = 1.0 * (terms[0] - terms[1] / 2 + rng.normal(size=300) > 0.5)
    largest = np.abs(terms @ (target - target.mean())).max()
    path = l1_logistic_path(terms, target, Run())
    for share, weights in zip((0.5, 0.25, 0.1, 0.03, 0.01), path, strict=True):
        model = LogisticRegression(C=1 / (share * largest), l1_ratio=1, solver="saga", tol=1e-8)
        if model.get_params().get("penalty") == "l2":  # Before scikit-learn 1.8.
            model.set_params(penalty="elasticnet")
        expected = model.set_params(max_iter=10_000).fit(terms.T, target).coef_[0]
        assert weights == pytest.approx(expected, abs=2e-3)


def with_whales(rows=1_500):
    """Spend marks the cluster and drives the score, but for two huge values that hide it."""
    frame = tables.noise(rows, 4).drop(columns="bad")
    frame["cluster"] = np.where(frame.a > 0, "big", "small")
    frame["outlier"] = frame.a
    frame["spend"] = np.exp(frame.pop("a"))
    frame.loc[frame.spend.nlargest(2).index, "spend"] = [1e7, 3e6]
    return frame.assign(b=frame.b + frame.outlier)


@pytest.mark.parametrize("heuristic", ["discriminating", "pred_outlier"])
def test_a_long_tail_does_not_hide_its_column(heuristic):
    selection = with_whales().outliers.selectfeatures(n_out=1, heuristic=heuristic)
    assert selection.features[1].tolist() == ["spend", "spend"]


def test_a_long_tail_does_not_make_its_column_look_tight():
    frame = tables.clustered().assign(spend=lambda df: np.exp(df.pop("g")))
    frame.loc[0, "spend"] = 1e7
    features = frame.outliers.selectfeatures(n_out=3, heuristic="least_variance").features
    assert features.apply(set, axis=1).tolist() == [{"a", "b", "c"}] * 3


@pytest.mark.parametrize("dtype", [int, bool])
def test_in_sparse_data_a_cluster_is_marked_by_what_it_has(dtype):
    is_first = np.arange(1_000) < 500
    rates = np.full((1_000, 20), 0.03)
    rates[is_first, :3], rates[~is_first, 3:6] = 0.25, 0.8
    frame = pd.DataFrame(np.random.default_rng(0).random(rates.shape) < rates).astype(dtype)
    features = frame.outliers.selectfeatures(None, np.where(is_first, "a", "b"), 4).features
    assert set(features.loc["a", :3]) == {0, 1, 2}
    assert set(features.loc["b", :3]) == {3, 4, 5}


@pytest.mark.parametrize("score", [lambda d, e: np.hypot(d, e), lambda d, e: d - 2 * e])
def test_pred_outlier_recovers_planted_columns_even_from_a_distance(score):
    frame = tables.clustered()
    frame = in_odd_units(frame.assign(outlier=score(frame.d, frame.e)))
    features = frame.outliers.selectfeatures(n_out=2, heuristic="pred_outlier").features
    assert features.apply(set, axis=1).tolist() == [{"d", "e"}] * 3


def test_pred_outlier_keeps_the_few_high_scores_of_a_large_cluster():
    frame = tables.clustered(120_000).assign(cluster="all")
    frame.loc[:2, ["f", "outlier"]] = [40, 900]
    assert frame.outliers.selectfeatures(heuristic="pred_outlier").features.loc["all", 1] == "f"


def test_least_variance_is_the_variance_of_standardized_columns():
    frame = in_odd_units(tables.clustered())
    values = frame[list("abcdefg")]
    variances = ((values - values.mean()) / values.std(ddof=0)).groupby(frame.cluster).var()
    selection = frame.outliers.selectfeatures(n_out=7, heuristic="least_variance")
    for cluster, expected in variances.iterrows():
        assert selection.features.loc[cluster].tolist() == expected.sort_values().index.tolist()
        assert selection.scores.loc[cluster].tolist() == pytest.approx(sorted(expected))


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_a_category_is_ranked_as_one_feature(heuristic):
    frame = tables.clustered().drop(columns=["a", "b", "c"])
    stray = np.arange(600) % 50 == 0
    frame["plan"] = np.where(stray, "other", "plan " + frame.cluster)
    frame["outlier"] += 5 * stray
    features = frame.outliers.selectfeatures(heuristic=heuristic).features
    assert features[1].tolist() == ["plan"] * 3
    assert features.apply(set, axis=1).tolist() == [{"plan", *"defg"}] * 3


def test_columns_without_a_weight_are_ranked_by_evidence():
    frame = tables.clustered()
    frame["outlier"] = frame.d
    frame["z"] = frame.d + frame.e * 0.7  # Telling on its own, and useless beside d.
    selection = frame.outliers.selectfeatures(n_out=2, heuristic="pred_outlier")
    assert selection.features.to_numpy().tolist() == [["d", "z"]] * 3
    assert selection.scores[2].tolist() == [0, 0, 0]


def test_a_column_constant_within_a_cluster_comes_first_unless_skipped():
    frame = tables.clustered()
    frame.loc[frame.cluster == "1", "g"] = 0.1
    with pytest.warns(OutlierWarning, match="'g'.*skip_constant=True"):
        assert frame.outliers.selectfeatures(heuristic="least_variance").features.loc["1", 1] == "g"
    skipped = frame.outliers.selectfeatures(n_out=7, heuristic="least_variance", skip_constant=True)
    assert skipped.features.loc["1", 7] == "g"


def test_a_score_that_is_not_numeric_is_cast():
    frame = tables.clustered()
    expected = frame.outliers.selectfeatures(heuristic="pred_outlier").scores
    frame["outlier"] = frame.outlier.map(repr)
    with pytest.warns(OutlierWarning, match="'outlier' is not numeric"):
        found = frame.outliers.selectfeatures(heuristic="pred_outlier").scores
    pd.testing.assert_frame_equal(found, expected)
    frame.loc[5, "outlier"] = "high"
    with pytest.raises(ValueError, match="'outlier' must be numeric, but holds 'high'"):
        frame.outliers.selectfeatures()


def test_an_infinite_score_is_capped_at_the_largest_finite_one():
    frame = tables.clustered()
    scores = [
        frame.assign(outlier=frame.outlier.where(frame.index != 0, value))
        .outliers.selectfeatures(heuristic="pred_outlier")
        .scores
        for value in (np.inf, frame.outlier[1:].max())
    ]
    pd.testing.assert_frame_equal(*scores)


def test_labels_that_are_not_text_are_cast_and_sorted_as_numbers():
    frame = tables.clustered()
    frame["cluster"] = frame.cluster.map({"0": 10.0, "1": 2.0, "2": 1.0})
    with pytest.warns(OutlierWarning, match="'cluster' is not text"):
        features = frame.outliers.selectfeatures().features
    assert features[1].to_dict() == {"1": "c", "2": "b", "10": "a"}
    assert features.index.tolist() == ["1", "2", "10"]


@pytest.mark.parametrize("n_out", [0, 8, -1, 2.5, "3", True])
def test_n_out_out_of_range(n_out):
    with pytest.raises(ValueError, match="n_out must be a whole number from 1 to 7"):
        tables.clustered().outliers.selectfeatures(n_out=n_out)


def test_n_out_defaults_to_five_or_all():
    assert tables.clustered().outliers.selectfeatures().features.shape == (3, 5)
    assert tables.clustered().outliers.selectfeatures(features=["a", "b"]).features.shape == (3, 2)


def test_an_unknown_heuristic_lists_the_three():
    with pytest.raises(ValueError, match="'discriminating', 'pred_outlier', 'least_variance'"):
        tables.clustered().outliers.selectfeatures(heuristic="best")


def test_one_cluster_cannot_be_discriminated():
    frame = tables.clustered().assign(cluster="all")
    with pytest.raises(ValueError, match='"pred_outlier" or "least_variance"'):
        frame.outliers.selectfeatures()
    assert len(frame.outliers.selectfeatures(heuristic="pred_outlier").features) == 1
