"""`explain_model`: the model itself must confirm every answer."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.hbos import HBOS
from pyod.models.knn import KNN
from sklearn.cluster import DBSCAN, KMeans, MeanShift
from sklearn.compose import make_column_transformer
from sklearn.covariance import EllipticEnvelope
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import OneClassSVM

from pandas_outlier import OutlierWarning

NUMBERS = ["km", "fare", "tip"]


@pytest.fixture(scope="module")
def rides():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"km": rng.integers(2, 40, 400), "plan": rng.choice(["a", "b", "c"], 400)})
    frame["fare"], frame["tip"] = (
        (2 * frame.km + rng.normal(0, 2, 400)).round(1),
        rng.normal(5, 1, 400),
    )
    frame["unread"] = rng.normal(size=400)
    frame.loc[0, ["km", "fare"]] = [412, 60]
    frame.loc[1, ["tip", "unread"]] = [40, 99]
    frame.loc[5:9, "tip"] = np.nan
    return frame.set_axis([f"r{i}" for i in range(400)])


def pipeline(model, *steps):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encoder = make_column_transformer(
        (numbers, NUMBERS), (OneHotEncoder(sparse_output=False), ["plan"])
    )
    return make_pipeline(encoder, *steps, model)


def changed(frame, found):
    rows = frame.loc[found.index].copy()
    for label, changes in found.changes.items():
        for column, value in changes.items():
            rows.loc[label, column] = value
    return rows


@pytest.mark.parametrize(
    ("model", "normal"),
    [
        (pipeline(IsolationForest(n_estimators=30, contamination=0.02, random_state=0)), 1),
        (pipeline(OneClassSVM(nu=0.02)), 1),
        (pipeline(EllipticEnvelope(contamination=0.02, random_state=0), PCA(4)), 1),
        (pipeline(LocalOutlierFactor(novelty=True)), 1),
        (pipeline(KNN(contamination=0.02)), 0),
        (pipeline(HBOS(contamination=0.02)), 0),
    ],
)
def test_a_detector_flags_as_it_predicts_and_lets_the_changed_rows_go(rides, model, normal):
    def predict(rows):
        return model[-1].predict(model[:-1].transform(rows))

    before = pickle.dumps(model.fit(rides)[:-1])
    found = rides.outliers.explain_model(model)
    assert list(found) == ["features", "changes", "score", "score_after", "cleared", "reason"]
    labels = getattr(model[-1], "labels_", predict(rides))
    assert set(found.index) == set(rides.index[labels != normal])
    assert found.score.is_monotonic_decreasing
    assert found.cleared.all()
    assert (predict(changed(rides, found)) == normal).all()
    assert "unread" not in set(found.features.sum())
    for changes in found.changes:
        assert all(rides.drop(found.index)[c].isin([value]).any() for c, value in changes.items())
    assert pickle.dumps(model[:-1]) == before


@pytest.mark.parametrize(
    "model",
    [
        KMeans(2, random_state=0),
        GaussianMixture(),
        MeanShift(bandwidth=3, bin_seeding=True, min_bin_freq=5),
    ],
)
def test_a_model_that_only_scores_needs_top(rides, model):
    model = pipeline(model).fit(rides[2:])
    with pytest.raises(ValueError, match="no cutoff of its own. Pass top= or threshold="):
        rides.outliers.explain_model(model)
    found = rides.outliers.explain_model(model, top=2)
    assert found.features.to_dict() == {"r0": ["km"], "r1": ["tip"]}
    assert found.reason["r0"].startswith("The model flags it for km = 412; with km = ")
    assert "would leave the top 2." in found.reason["r0"]


def test_the_new_value_is_usual_for_rows_like_it(rides):
    found = rides.outliers.explain_model(lambda rows: rows.km, threshold=100)
    assert found.changes["r0"]["km"] in range(28, 33)


def test_dbscan_flags_its_noise(rides):
    model = pipeline(DBSCAN(eps=1.0)).fit(rides)
    found = rides.outliers.explain_model(model)
    assert set(found.index) == set(rides.index[model[-1].labels_ == -1])
    assert (found.score_after <= 1).all()


def test_a_changed_row_is_not_its_old_copy_s_neighbor():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["a", "b"])
    model = LocalOutlierFactor(3).fit(frame)
    found = frame.outliers.explain_model(model)
    assert set(found.index) == set(np.flatnonzero(model.negative_outlier_factor_ < model.offset_))
    from pandas_outlier._models.scorers import make_scorer

    scorer = make_scorer(model, frame, 1)
    assert scorer.score(frame, np.arange(80)) == pytest.approx(scorer.scores)
    for other in (frame[1:], frame[::-1]):
        with pytest.raises(ValueError, match="only knows the rows that it was fitted on"):
            other.outliers.explain_model(model)


def test_a_function_and_the_fewest_cells(rides):
    def low_is_odd(rows):
        return -((rows.km > 30) & (rows.plan == "a")).astype(int) - (rows.fare > 65)

    found = rides.outliers.explain_model(low_is_odd, threshold=-1, ascending=True)
    assert (found.features.map(len) == -found.score).all()
    assert (low_is_odd(changed(rides, found)) == found.score_after).all()
    assert found.reason.str.contains("common in the table").any()
    limited = rides.outliers.explain_model(low_is_odd, threshold=-1, ascending=True, about="fare")
    assert set(limited.features.sum()) == {"fare"}
    assert limited.reason[~limited.cleared].str.startswith("No change").all()
    assert (limited.cleared == ~((rides.km > 30) & (rides.plan == "a"))[limited.index]).all()


@pytest.mark.filterwarnings("ignore:There are more outliers")
@pytest.mark.parametrize("drop_first", [False, True])
def test_a_frame_that_was_one_hot_encoded_never_gets_two_levels_on(rides, drop_first):
    frame = pd.get_dummies(rides[["km", "plan"]], drop_first=drop_first)
    levels = [label for label in frame if label != "km"]

    def score(rows):
        assert rows[levels].sum(axis=1).between(not drop_first, 1).all()
        assert rows.dtypes.equals(frame.dtypes)
        return 1.0 * ~rows.plan_b

    found = frame.outliers.explain_model(score, threshold=1, max_features=1)
    assert changed(frame, found).plan_b.all()


def test_a_model_fitted_on_an_array(rides):
    frame = rides[["km", "fare"]]
    model = EllipticEnvelope(random_state=0).fit(frame.to_numpy())
    assert rides.outliers.explain_model(model, top=1, features=["km", "fare"]).features.item() == [
        "km"
    ]
    with pytest.raises(ValueError, match="fitted on 2 columns without names"):
        rides.outliers.explain_model(model)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (IsolationForest(), ValueError, "not fitted"),
        (KNN(), ValueError, "not fitted"),
        (pipeline(KMeans()), ValueError, "not fitted"),
        (IsolationForest, TypeError, "Cannot tell how IsolationForest scores"),
        (Ridge().fit(np.eye(5), np.ones(5)), TypeError, "Cannot tell how Ridge scores"),
        (KMeans(1).fit(pd.DataFrame({"miles": [1, 2]})), KeyError, "lacks 'miles'"),
        (KMeans(1).fit(pd.DataFrame({"tip": [1, 2]})), ValueError, "KMeans cannot score.*NaN"),
        (lambda rows: [1, 2], ValueError, "one number for each row"),
        (lambda rows: rows.tip, ValueError, "NaN for 5 of 400 rows"),
    ],
)
def test_mistakes_are_named(rides, model, error, message):
    with pytest.raises(error, match=message):
        rides.outliers.explain_model(model, top=3)


def test_no_flagged_rows_give_an_empty_table(rides):
    found = rides.outliers.explain_model(lambda rows: rows.km, threshold=999)
    assert found.shape == (0, 6)


def test_at_the_time_limit_no_row_is_dropped(rides):
    with pytest.warns(OutlierWarning, match="cut the search short for 9 of 9 rows"):
        found = rides.outliers.explain_model(lambda rows: rows.unread, top=9, time_limit=1e-9)
    assert found.reason.str.startswith("The time ran out").sum() == 9
    assert not found.cleared.any()


def test_workers_change_nothing(rides):
    model = pipeline(KMeans(3, random_state=0)).fit(rides)
    one, two = (rides.outliers.explain_model(model, top=8, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_dbscan_flags_exactly_its_noise():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
    model = DBSCAN(eps=0.3).fit(frame)
    assert sorted(frame.outliers.explain_model(model).index) == [*frame.index[model.labels_ < 0]]


def applied(frame, found):
    frame = frame.copy()
    for row, changes in found.changes.items():
        frame.loc[row, list(changes)] = list(changes.values())
    return frame


def test_a_detector_that_ranks_within_its_batch_confirms_the_changes_in_the_frame(rides):
    frame = rides[NUMBERS].dropna()
    model = ECOD(contamination=0.02).fit(frame.to_numpy())
    found = frame.outliers.explain_model(model)
    scores = pd.Series(model.decision_function(applied(frame, found).to_numpy()), frame.index)
    assert found.score_after.to_numpy() == pytest.approx(scores[found.index].to_numpy())
    assert len(found) >= 5
    assert found.cleared.all()


def test_a_z_score_is_taken_among_the_frames_rows(rides):
    def z(frame):
        return ((frame - frame.mean()) / frame.std()).abs().max(axis=1)

    frame = rides[NUMBERS].dropna()
    found = frame.outliers.explain_model(z, threshold=4)
    assert found.features.to_dict() == {"r0": ["km"], "r1": ["tip"]}
    after = z(applied(frame, found))[found.index]
    assert found.score_after.to_numpy() == pytest.approx(after.to_numpy())
    assert (after < 4).all()


@pytest.mark.parametrize(
    "function",
    [lambda rows: rows.km.sort_values(), lambda rows: rows.groupby("plan").km.apply(abs)],
)
def test_scores_in_another_order_go_by_their_index(rides, function):
    found = rides.outliers.explain_model(function, top=1)
    assert found.features.to_dict() == {"r0": ["km"]}


@pytest.mark.parametrize("gross", [2, 3, 5])
def test_gross_cells_that_only_help_together_are_all_changed(gross):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 24)))
    frame.iloc[0, -gross:] = 40
    found = frame.outliers.explain_model(OneClassSVM(nu=0.02).fit(frame[1:]), rows=0)
    assert found.cleared[0]
    assert sorted(found.features[0]) == list(range(24 - gross, 24))


def test_rare_levels_and_gaps_count_as_extreme_cells():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20))).assign(plan="a")
    frame.loc[0, [18, 19, "plan"]] = [np.inf, np.nan, "staff"]
    found = frame.outliers.explain_model(
        lambda rows: rows[18].gt(9) | rows[19].isna() | rows.plan.eq("staff"), threshold=1
    )
    assert found.cleared[0]
    assert set(found.features[0]) == {18, 19, "plan"}


@pytest.mark.parametrize(("detector", "shape"), [(ECOD, "lognormal"), (COPOD, "normal")])
def test_rows_that_the_changes_to_other_rows_flag_again_are_cleared_too(detector, shape):
    """In a symmetric column, the changes may even turn which tail COPOD looks at."""
    frame = pd.DataFrame(getattr(np.random.default_rng(0), shape)(size=(200, 4)))
    model = detector().fit(frame)
    found = frame.outliers.explain_model(model, time_limit=None)
    assert len(found) >= 15
    assert found.cleared.all()
    assert not model.predict(applied(frame, found))[found.index].any()


@pytest.mark.parametrize(
    "score",
    [lambda rows: rows.x / rows.x.max(), lambda rows: (rows.x - rows.x.shift(fill_value=0)).abs()],
)
def test_a_score_that_rests_on_the_maximum_or_on_the_row_before(score):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(0, 0.1, 2_000)})
    frame.loc[1_999, "x"] = 30
    found = frame.outliers.explain_model(score, top=1)
    assert found.score_after[1_999] == score(applied(frame, found))[1_999]
    assert abs(found.changes[1_999]["x"]) < 1


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(size=(300, 2)), columns=["debt", "unread"])
    return frame.assign(group=rng.choice(["a", "b"], 300, p=[0.8, 0.2]))


def risk(rows):
    return rows.debt + 0.15 * rows.group.eq("b")


def test_the_columns_layout_agrees_with_trying_every_value(loans):
    by_row = loans.outliers.explain_model(risk, threshold=0.9)
    by_column = loans.outliers.explain_model(risk, threshold=0.9, layout="columns")
    assert list(by_column) == ["named", "clears_alone"]
    assert list(by_column.index) == ["debt", "group", "unread"]
    flagged = loans.loc[by_row.index]
    for label in loans:
        values = loans[label].drop(by_row.index).unique()
        clears = np.any([risk(flagged.assign(**{label: v})) < 0.9 for v in values], axis=0)
        assert by_column.clears_alone[label] == clears.mean()
        assert by_column.named[label] == np.mean([label in own for own in by_row.features])
    assert by_column.clears_alone["group"] > by_column.named["group"]


def test_a_rare_level_or_an_end_of_the_range_may_be_what_clears_alone():
    frame = pd.DataFrame({"age": np.arange(200), "land": [*"abcdefghijk"] * 18 + ["z", "a"]})
    shares = frame.outliers.explain_model(
        lambda rows: (
            rows.age.between(3, 196) & rows.land.eq("a") | rows.age.eq(50) & rows.land.ne("z")
        ),
        threshold=1,
        rows=50,
        layout="columns",
    )
    assert shares.clears_alone.to_dict() == {"age": 1, "land": 1}


def test_a_column_that_may_not_change_is_not_said_to_clear_nothing(loans):
    shares = loans.outliers.explain_model(
        risk, top=9, about="debt", ignore="unread", layout="columns"
    )
    assert shares.clears_alone.dropna().to_dict() == {"debt": 1, "unread": 0}
    assert loans.outliers.explain_model(risk, threshold=9, layout="columns").isna().all(axis=None)
    with pytest.raises(ValueError, match="layout must be one of 'rows', 'columns'"):
        loans.outliers.explain_model(risk, top=9, layout="column")


def test_chosen_rows_get_the_lines_that_they_have_among_all(rides):
    model = pipeline(KMeans(3, random_state=0)).fit(rides)
    explain = partial(rides.outliers.explain_model, model, top=8)
    whole = explain()
    some = whole.iloc[[1, 5]]
    pd.testing.assert_frame_equal(explain(rows=some.index[::-1]), some)
    pd.testing.assert_frame_equal(explain(rows=rides.index.isin(some.index)), some)
    ordinary = rides.index.difference(whole.index)[0]
    with pytest.warns(OutlierWarning, match=f"not flagged: '{ordinary}'"):
        assert explain(rows=ordinary).shape == (0, 6)
    with pytest.raises(KeyError, match="no row is labelled 'r999'"):
        explain(rows=["r999"])


def test_the_sentence_names_the_other_cells_that_would_clear_the_row():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[*"abc"])
    frame.loc[0] = [70_000, 9, 0]
    found = frame.outliers.explain_model(lambda rows: (rows.a > 5) & (rows.b > 5), threshold=1)
    other = {"a": "b = 9", "b": "a = 70,000"}[found.features[0][0]]
    assert found.reason[0].endswith(f" Changing only {other} would also clear it.")
