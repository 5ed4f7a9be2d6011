"""`explain_model` asks a model as its owner would, and leaves it as it was."""

import re
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from pyod.models.abod import ABOD
from pyod.models.cof import COF
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.pca import PCA
from sklearn.base import BaseEstimator, OutlierMixin, TransformerMixin
from sklearn.cluster import DBSCAN, OPTICS, Birch, BisectingKMeans, KMeans
from sklearn.compose import make_column_transformer
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from pandas_outlier import OutlierWarning


@pytest.fixture
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=[*"abc"])
    frame.loc[0, "a"], frame.loc[1, "b"] = 12, -9
    return frame * [1, 2, 3]


def applied(frame, found):
    frame = frame.copy()
    for row, changes in found.changes.items():
        frame.loc[row, list(changes)] = list(changes.values())
    return frame


def assert_as_predicted(frame, model, predict, **keywords):
    found = frame.outliers.explain_model(model, **keywords)
    assert len(found)
    assert set(found.index) == set(frame.index[predict(frame)])
    assert found.cleared.all()
    assert not predict(applied(frame, found))[frame.index.isin(found.index)].any()
    return found


def searched(model, **keywords):
    return GridSearchCV(model, {}, cv=2, scoring=lambda *_: 0, **keywords)


def after(first):
    return lambda model: Pipeline([("first", first), ("model", model)])


def side_by_side():
    return FeatureUnion([("none", "drop"), ("scaled", StandardScaler())])


WRAPPERS = {
    "bare": lambda model: model,
    "passthrough": after("passthrough"),
    "nested": after(Pipeline([("none", None), ("scaled", StandardScaler())])),
    "union": after(side_by_side()),
    "search": searched,
    "searched pipeline": lambda model: searched(after("passthrough")(model)),
    "search in a pipeline": lambda model: make_pipeline(StandardScaler(), searched(model)),
}
DETECTORS = [
    IsolationForest(n_estimators=5, contamination=0.03, random_state=0),
    OneClassSVM(nu=0.05),
    LocalOutlierFactor(novelty=True, contamination=0.03),
]


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names.*LocalOutlierFactor")
def test_a_wrapped_detector_gets_its_columns_by_name(frame, wrapper, detector):
    model = FrozenEstimator(sklearn.clone(WRAPPERS[wrapper](detector)).fit(frame))
    other = frame[[*"cab"]].assign(note="x")
    found = assert_as_predicted(other, model, lambda rows: model.predict(rows[[*"abc"]]) < 0)
    assert found.score.to_numpy() == pytest.approx(-model.decision_function(frame)[found.index])


@pytest.mark.parametrize(
    "model",
    [
        KMeans(1),
        BisectingKMeans(1),
        Birch(n_clusters=None, threshold=9),
        KernelDensity(),
        DBSCAN(eps=3),
        LocalOutlierFactor(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_wrapping_changes_no_answer(frame, model):
    bare = frame.outliers.explain_model(sklearn.clone(model).fit(frame), top=2)
    wrapped = FrozenEstimator(searched(after("passthrough")(model)).fit(frame))
    pd.testing.assert_frame_equal(frame[[*"cab"]].outliers.explain_model(wrapped, top=2), bare)
    assert bare.cleared.all()


@pytest.mark.parametrize(
    "detector", [ECOD, COF, LOF, PCA, lambda **given: IForest(5, random_state=0, **given)]
)
def test_a_pyod_detector_is_left_unchanged_on_any_number_of_threads(frame, detector):
    frame = frame[:40]
    model = detector(contamination=0.05).fit(frame)
    before = joblib.hash(model)
    one = frame.outliers.explain_model(model)
    assert joblib.hash(model) == before
    two = assert_as_predicted(
        frame, FrozenEstimator(model), lambda rows: model.predict(rows.to_numpy()) == 1, n_jobs=2
    )
    pd.testing.assert_frame_equal(one, two)


class Scribbler(OutlierMixin, BaseEstimator):
    """It keeps its working on itself, and reads it back."""

    def fit(self, X):
        self.working_ = None
        return self

    def decision_function(self, X):
        self.working_ = 5 - np.abs(np.asarray(X)[:, 0])
        time.sleep(0.005)
        return self.working_


@pytest.mark.parametrize("kind", ["copied", "cannot be copied", "function"])
def test_two_threads_never_share_a_model(frame, kind):
    frame.loc[:7, "a"] = np.arange(10.0, 18)
    model = Scribbler().fit(frame)
    if kind == "cannot be copied":
        model.lock = threading.Lock()
    given = (lambda rows: -model.decision_function(rows)) if kind == "function" else model
    one, many = (frame.outliers.explain_model(given, threshold=0, n_jobs=n) for n in (1, 4))
    pd.testing.assert_frame_equal(one, many)
    assert (model.working_ is None) == (kind == "copied")


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_the_settings_of_scikit_learn_reach_every_worker(frame, backend):
    by_name = make_column_transformer((StandardScaler(), ["a", "b"]))
    with sklearn.config_context(transform_output="pandas"), joblib.parallel_config(backend):
        model = make_pipeline(SimpleImputer(), by_name, OneClassSVM(nu=0.05)).fit(frame)
        assert_as_predicted(frame, model, lambda rows: model.predict(rows) < 0, n_jobs=2)


def test_a_function_is_called_under_the_callers_settings(frame):
    def score(rows):
        assert (np.geterr()["divide"], sklearn.get_config()["assume_finite"]) == ("ignore", True)
        return rows.a

    with np.errstate(divide="ignore"), sklearn.config_context(assume_finite=True):
        assert frame.outliers.explain_model(score, top=1).cleared[0]


class Step(TransformerMixin, BaseEstimator):
    """Unlike scikit-learn's own, it records nothing of what it was fitted on."""

    def __init__(self, function):
        self.function = function

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return self.function(X)


@pytest.mark.parametrize(
    ("function", "form"),
    [
        (lambda X: X.assign(sum=X.a + X.b**2), pd.DataFrame),
        (lambda X: X[["a", "b"]].to_numpy(), pd.DataFrame),
        (lambda X: X.assign(hour=X.index.hour), pd.DataFrame),
        (lambda X: X[:, :2], np.asarray),
    ],
)
def test_a_step_of_ones_own_gets_what_it_was_fitted_on(frame, function, form):
    frame.index = pd.date_range("2024-01-01", periods=len(frame), freq="h")
    model = make_pipeline(Step(function), EllipticEnvelope(contamination=0.02)).fit(form(frame))
    assert_as_predicted(frame, model, lambda rows: model.predict(form(rows)) < 0)


def test_columns_in_another_order_are_never_taken_by_position(frame):
    model = make_pipeline(Step(lambda X: X), OneClassSVM()).fit(frame)
    with pytest.raises(ValueError, match="same order as they were in fit"):
        frame[[*"cab"]].outliers.explain_model(model)


def test_nullable_numbers_with_gaps_in_a_frame_that_forbids_repeated_labels(frame):
    frame.loc[50, "b"] = np.nan
    model = make_pipeline(SimpleImputer(), OneClassSVM(nu=0.05)).fit(frame.to_numpy())
    other = frame.astype("Float64").set_flags(allows_duplicate_labels=False)
    assert_as_predicted(other, model, lambda rows: model.predict(rows.astype(float).values) < 0)


def test_a_cutoff_that_the_owner_moved_is_followed(frame):
    class Strict(Scribbler):
        def predict(self, X):
            return np.where(self.decision_function(X) < 3.5, -1, 1)

    class Wayward(Scribbler):
        def predict(self, X):
            return np.where(X.b > 2, -1, 1)

    model = Strict().fit(frame)
    assert len(assert_as_predicted(frame, model, lambda rows: model.predict(rows) < 0)) > 5
    with pytest.warns(OutlierWarning, match="so other rows are flagged here"):
        frame.outliers.explain_model(Wayward().fit(frame))


@pytest.mark.parametrize(
    ("model", "threshold"),
    [
        (make_pipeline(StandardScaler(), LogisticRegression(C=100)), 0.5),
        (FrozenEstimator(RidgeClassifier()), 0),
        (OPTICS(min_samples=3, cluster_method="dbscan", eps=5), 1),
    ],
)
def test_a_refusal_has_a_function_that_works(frame, model, threshold):
    frame = frame[:14]
    getattr(model, "estimator", model).fit(frame, np.where(frame.a > 5, "odd", "fine"))
    other = frame[[*"cab"]].assign(note="x")
    with pytest.raises(TypeError, match="pass `lambda rows: ") as refusal:
        other.outliers.explain_model(model)
    function = eval(
        re.search("`(.*)`", str(refusal.value))[1], {"model": model, "sklearn": sklearn}
    )
    found = other.outliers.explain_model(function, threshold=threshold, about="a", rows=0)
    assert found.features.to_dict() == {0: ["a"]}
    assert found.cleared[0]


def test_models_that_cannot_judge_a_row_say_why(frame):
    distances = pairwise_distances(frame)
    for model in (DBSCAN(3, metric="precomputed"), LocalOutlierFactor(metric="precomputed")):
        with pytest.raises(ValueError, match="fitted on precomputed distances"):
            frame.outliers.explain_model(model.fit(distances))
    with pytest.raises(TypeError, match="refit=True"):
        frame.outliers.explain_model(searched(OneClassSVM(), refit=False).fit(frame))
    for model in (searched(OneClassSVM()), FrozenEstimator(OneClassSVM())):
        with pytest.raises(ValueError, match="is not fitted"):
            frame.outliers.explain_model(model)


@pytest.mark.parametrize(
    "detector",
    [
        KNN(n_neighbors=1),
        KNN(method="mean"),
        KNN(method="median"),
        LOF(4),
        ABOD(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_on_its_training_rows_a_pyod_detector_is_held_to_its_labels(frame, detector):
    model = make_pipeline(StandardScaler(), detector).fit(frame)
    found = frame.outliers.explain_model(model, max_features=2)
    assert sorted(found.index) == np.flatnonzero(detector.labels_).tolist()
    assert found.score.tolist() == pytest.approx(detector.decision_scores_[found.index])
    predicted = detector.predict(model[0].transform(applied(frame, found)))
    assert found.cleared.any()
    assert not predicted[found.index[found.cleared]].any()


def test_a_changed_training_row_is_not_the_neighbor_of_its_original(frame):
    model = KNN(n_neighbors=1).fit(frame)
    found = frame.outliers.explain_model(model)
    rows = applied(frame, found).to_numpy()
    for row, score in found.score_after.items():
        assert score == pytest.approx(pairwise_distances(rows[[row]], frame.drop(row)).min())


def test_a_frame_that_was_edited_after_the_fit_is_not_taken_for_the_training_rows(frame):
    model = KNN().fit(frame.copy())  # Before pandas 3, the model would share the edited values.
    frame.loc[0, "a"], frame.loc[7, "c"] = 0, 50
    assert_as_predicted(frame, model, lambda rows: model.predict(rows.to_numpy()) == 1)
