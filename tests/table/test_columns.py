"""Every kind of column, through every method."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tables
from answers import assert_same, every_method

from pandas_outlier import OutlierWarning


@pytest.fixture
def clean():
    """Column c holds small whole numbers, which every dtype stores exactly, and one gap."""
    frame = tables.shifted(80, 3)
    frame["c"] = (frame.c * 4).round()
    frame.loc[50, "c"] = np.nan
    return frame


@pytest.fixture
def with_plan():
    frame = tables.noise(80, 2)
    plan = np.where(frame.bad, "gold", np.resize(["basic", "basic", "plus"], 80)).astype(object)
    plan[[0, 10, 11, 12]] = None
    return frame.assign(plan=pd.Series(plan, dtype=object))


NUMERIC_FORMS = {
    "Int8": lambda c: c.astype("Int8"),
    "Float64": lambda c: c.astype("Float64"),
    "float32": lambda c: c.astype("float32"),
    "arrow float": lambda c: c.astype("float64[pyarrow]"),
    "arrow int": lambda c: c.astype("Int64").astype("int64[pyarrow]"),
    "arrow decimal": lambda c: c.astype("float64[pyarrow]").astype(
        pd.ArrowDtype(pa.decimal128(9, 2))
    ),
    "sparse": lambda c: c.astype(pd.SparseDtype(float, 0.0)),
    "Decimal": lambda c: c.map(lambda v: None if np.isnan(v) else Decimal(v)),
    "object": lambda c: c.astype(object),
}


@every_method
@pytest.mark.parametrize("form", NUMERIC_FORMS)
def test_numeric_dtypes_are_the_same_as_float64(clean, answer, form):
    assert_same(answer(clean.assign(c=NUMERIC_FORMS[form](clean.c))), answer(clean))


@every_method
@pytest.mark.parametrize(
    "dtype", ["string", "string[pyarrow]", "category", pd.ArrowDtype(pa.string())]
)
def test_text_dtypes_are_all_the_same(with_plan, answer, dtype):
    assert_same(answer(with_plan.astype({"plan": dtype})), answer(with_plan))


@every_method
@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]", "category", object, "string"])
def test_booleans_are_categories(clean, answer, dtype):
    frame = clean.assign(b=clean.b > 0)
    assert_same(answer(frame.astype({"b": dtype})), answer(frame))


def test_missing_is_a_level(with_plan):
    long = with_plan.assign(cluster="one").outliers.interpret({"one": ["plan"]}, layout="long")
    assert long.loc[10, ["level", "center"]].tolist() == ["missing", 4 / 80]


@every_method
def test_numbers_held_as_text_are_cast(clean, answer):
    text = clean.c.map(lambda v: None if np.isnan(v) else f" {v} ")
    with pytest.warns(OutlierWarning, match="Cast 'c' from text"):
        assert_same(answer(clean.assign(c=text)), answer(clean))


@every_method
@pytest.mark.parametrize("stray", ["n/a", "1,5", "$3"])
def test_stray_text_among_numbers_is_named_and_missing(clean, answer, stray):
    if answer.__name__ == "find":
        stray = "n/a"  # Any other is a finding too.
    with pytest.warns(OutlierWarning, match="treated as missing") as caught:
        found = answer(clean.assign(c=clean.c.astype(object).where(clean.c.notna(), stray)))
    assert f"'c' (such as {stray!r})" in str(caught[0].message)
    assert_same(found, answer(clean))


@every_method
def test_a_measurement_that_is_mostly_not_taken_is_still_numeric(clean, answer):
    clean.loc[30:, "b"] = np.nan
    with pytest.warns(OutlierWarning, match="Cast 'b' \\(such as 'not taken'\\)"):
        found = answer(clean.assign(b=clean.b.astype(object).where(clean.b.notna(), "not taken")))
    assert_same(found, answer(clean))


@every_method
@pytest.mark.parametrize("form", ["1,2{:02}", "01/02/2024 10:{:02}"])
def test_text_with_two_readings_is_not_guessed(clean, answer, form):
    with pytest.warns(OutlierWarning, match=r"Left out 'x' \(such as .*cannot be read safely"):
        assert_same(answer(clean.assign(x=[form.format(v % 60) for v in range(80)])), answer(clean))


TIME_FORMS = {
    "naive": lambda days: pd.Timestamp("2024-03-01") + days,
    "zoned": lambda days: (pd.Timestamp("2024-03-01", tz="UTC") + days).dt.tz_convert("Asia/Tokyo"),
    "seconds": lambda days: (pd.Timestamp("2024-03-01") + days).dt.as_unit("s"),
    "arrow": lambda days: (pd.Timestamp("2024-03-01") + days).astype("timestamp[us][pyarrow]"),
    "date objects": lambda days: (pd.Timestamp("2024-03-01") + days).dt.date,
    "periods": lambda days: (pd.Timestamp("2024-03-01") + days).dt.to_period("D"),
    "durations": lambda days: days,
    "arrow durations": lambda days: days.astype("duration[us][pyarrow]"),
}


@every_method
@pytest.mark.parametrize("form", TIME_FORMS)
def test_dates_and_durations_are_numeric(clean, answer, form):
    days = clean.c.map(lambda v: pd.NaT if np.isnan(v) else dt.timedelta(days=v))
    assert_same(answer(clean.assign(c=TIME_FORMS[form](pd.to_timedelta(days)))), answer(clean))


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (pd.Timestamp("2024-03-01"), "c is 2024-04-20; normal rows have 2024-03-01 to 2024-03-05"),
        (pd.Timestamp("2024-03-01 09:30", tz="Asia/Tokyo"), "c is 2024-04-20 09:30:00 JST;"),
        (pd.Timedelta(hours=1), "c is 50 days 01:00:00; normal rows have 01:00:00 to 4 days"),
    ],
)
def test_dates_and_durations_are_shown_as_such(start, expected):
    days = pd.to_timedelta([50, *range(5)] + [*range(5)] * 10, unit="D")
    frame = pd.DataFrame({"c": start + days, "bad": np.arange(56) == 0})
    assert expected in frame.outliers.explain("bad").reason.item()
    assert expected in frame.outliers.describe_subspace("bad").summary()


@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        (["a", None], "missing", "c is 'missing'; none of the 60 normal rows has that value"),
        ([2019, 2020], 1901, "c is 1901; normal rows have 2019 to 2020"),
        ([1e9 + 0.001, 1e9 + 0.002], 1e9 + 0.009, "c is 1,000,000,000.009; normal rows have"),
        ([dt.date(2024, 1, 1), dt.date(2024, 2, 1)], dt.date(9999, 12, 31), "c is 9999-12-31; "),
        (["38", "40", "S"], "XXL", "c is XXL; none of"),
        (["1" * 20, "1" * 19 + "2"], "1" * 19 + "3", "c is 11111111111111111113; none of"),
    ],
)
@pytest.mark.filterwarnings("ignore:The outlier label", "ignore:Kept 'c'", "ignore:Filler")
def test_awkward_values_read_as_they_were_written(usual, odd, expected):
    frame = pd.DataFrame({"c": [odd, *(usual * 30)[:60]], "bad": np.arange(61) == 0})
    assert frame.outliers.explain("bad").reason[0].startswith(expected)
    assert "<img" in frame.outliers.describe_subspace("bad").to_html()
    wide = frame.assign(cluster="one").outliers.interpret({"one": ["c"]}, False, layout="wide")
    assert wide.c.notna().all()


def test_distances_on_dates_are_durations():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-03"]), "cluster": "one"})
    wide = frame.outliers.interpret({"one": ["day"]}, normed=False, layout="wide")
    assert wide.day.tolist() == [pd.Timedelta(days=-1), pd.Timedelta(days=1)]
    long = frame.outliers.interpret({"one": ["day"]}, layout="long")
    assert long.level.tolist() == ["2024-01-01", "2024-01-03"]


@every_method
def test_iso_dates_held_as_text_are_cast(clean, answer):
    dates = pd.Timestamp("2024-03-01") + pd.to_timedelta(clean.c * 24, unit="h")
    with pytest.warns(OutlierWarning, match="Cast 'c' from text to dates"):
        assert_same(answer(clean.assign(c=dates.dt.strftime("%Y-%m-%d"))), answer(clean))


@every_method
def test_infinity_is_missing(clean, answer):
    with pytest.warns(OutlierWarning, match="Infinite values in 'c'"):
        assert_same(answer(clean.fillna({"c": -np.inf})), answer(clean))


USELESS = {
    "constant": ([0.1] * 80, "constant"),
    "constant but for rounding": ([0.3, 0.1 + 0.2] * 40, "constant"),
    "constant text": (["same"] * 80, "constant"),
    "all NaN": (np.nan, "wholly missing"),
    "all None": (None, "wholly missing"),
    "all NaT": (pd.NaT, "wholly missing"),
    "text identifier": ([f"ID-{i}" for i in range(80)], "identifiers"),
    "running integer": (range(1000, 1080), "identifiers"),
    "filtered running integer": ([i for i in range(100) if i % 5], "identifiers"),
    "lists": ([[i] for i in range(80)], "lists"),
    "dicts": ([{"i": i} for i in range(80)], "dicts"),
    "arrow lists": (pd.array([[1], [2]] * 40, pd.ArrowDtype(pa.list_(pa.int64()))), "lists"),
    "complex": (np.arange(80) * 1j, "complex"),
}


@every_method
@pytest.mark.parametrize("kind", USELESS)
def test_useless_columns_are_left_out_with_one_warning_at_the_callers_line(clean, answer, kind):
    values, cause = USELESS[kind]
    with pytest.warns(OutlierWarning, match=f"Left out 'x', 'y': .*{cause}") as caught:
        found = answer(clean.assign(x=values, y=values))
    assert [warning.filename for warning in caught] == [answer.__code__.co_filename]
    assert_same(found, answer(clean))


def test_features_brings_an_identifier_back():
    frame = tables.noise(80, 2).assign(serial=range(80), bad=np.arange(80) == 79)
    result = frame.outliers.describe_subspace("bad", features=["serial"], objective="coverage")
    assert result.settings["features"] == ["serial"]


def test_a_column_constant_among_normal_rows_is_the_best_clue():
    frame = tables.noise(80, 3).assign(spike=lambda df: 0.1 + df.bad * 0.004)
    result = frame.outliers.describe_subspace("bad")
    assert result.features == ["spike"]
    assert result.subspaces[0].radius == pytest.approx(0.004 / frame.spike.std(ddof=0) / 2)
    assert frame.outliers.explain("bad").features.tolist() == [["spike"]] * 4


@pytest.mark.parametrize("method", ["describe_subspace", "all_subspaces", "explain"])
@pytest.mark.parametrize("levels", [(0, 1), ("open", "closed")])
def test_a_column_that_restates_the_label_is_kept_with_a_warning(method, levels):
    frame = tables.noise(200, 2, outliers=12)
    frame["leak"] = np.where(frame.index < 12, *levels[::-1])
    frame.loc[100, "leak"] = levels[1]
    keywords = {} if method == "explain" else {"max_contested": 1, "neighbors": "normal"}
    with pytest.warns(OutlierWarning, match="restated by 'leak'.*ignore="):
        found = getattr(frame.outliers, method)("bad", **keywords).features
    assert (found if isinstance(found, list) else found.iloc[0]) == ["leak"]


def test_a_subspace_never_holds_a_column_and_its_double():
    frame = tables.off_the_line(150).assign(twice=lambda df: 7 - 2 * df.b)
    listed = frame.outliers.all_subspaces("bad").features.tolist()
    assert ["b", "d"] in listed
    assert ["d", "twice"] in listed
    assert not any({"b", "twice"} <= set(features) for features in listed)
    assert frame.outliers.explain("bad").features.tolist() == [["b", "d"]] * 4


@every_method
@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-12, 0), (1e15, 0), (1e-2, 1e9), (1, 1e15), (1e200, 0), (1e-200, 0)]
)
def test_magnitude_does_not_matter(clean, answer, factor, shift):
    tolerance = 0.05 if shift == 1e15 else 1e-3  # A mean near 1e15 is stored to the nearest 1/8.
    assert_same(answer(clean.assign(c=clean.c * factor + shift)), answer(clean), tolerance)


@every_method
def test_integers_too_large_for_a_float_keep_their_differences(clean, answer):
    assert_same(answer(clean.assign(c=clean.c.astype("Int64") + 2**60)), answer(clean))


@pytest.mark.parametrize(
    "labels",
    [
        [10, 20, 30, 40, 50],
        [1, "b", 2.5, ("x", 1), "e"],
        pd.MultiIndex.from_tuples(
            [("in", "a"), ("in", "b"), ("in", 3), ("out", "x"), ("out", "y")]
        ),
    ],
)
def test_labels_of_any_type_come_back_as_given(labels):
    frame = tables.shifted(80, 3).astype({"bad": float}).assign(cluster=["p", "q"] * 40)
    frame.columns = labels
    a, b, c, bad, cluster = frame.columns
    result = frame.outliers.describe_subspace(
        bad, ignore=cluster, require=c, never_together=[(a, b)]
    )
    assert result.features == [c]
    assert result.match(frame).tolist() == frame[bad].astype(bool).tolist()
    assert frame.outliers.explain(bad, ignore=[cluster]).features.tolist() == [[c]] * 4
    assert frame.outliers.all_subspaces(bad, ignore=[cluster]).features[0] == [c]
    selection = frame.outliers.selectfeatures(bad, cluster, heuristic="pred_outlier")
    assert selection.features[1].tolist() == [c, c]
    assert set(selection.interpret().feature_1) == {c}
    assert selection.interpret(layout="wide").columns.tolist() == [a, b, c]
    by_hand = frame.outliers.interpret(selection.features, outlier=bad, layout="long")
    pd.testing.assert_frame_equal(by_hand, selection.interpret(layout="long"))
    assert "<img" in result.to_html()
    assert "<img" in selection.to_html()


@every_method
def test_duplicate_labels_are_named(clean, answer):
    with pytest.raises(ValueError, match="Duplicate column labels: 'a'"):
        answer(clean.rename(columns={"b": "a"}))


@every_method
@pytest.mark.parametrize("argument", ["features", "ignore"])
def test_a_misspelt_name_gets_a_suggestion(clean, answer, argument):
    with pytest.raises(KeyError, match=f"{argument}: no column 'torqe'. Did you mean 'Torque'"):
        answer(clean.rename(columns={"a": "Torque"}), **{argument: "torqe"})


def test_a_column_called_outliers(clean):
    frame = clean.rename(columns={"bad": "outliers"})
    assert frame.outliers.describe_subspace("outliers").features == ["c"]
    assert frame["outliers"].sum() == 4


@every_method
def test_categories_that_differ_by_case_or_padding_draw_a_warning(with_plan, answer):
    with_plan.loc[20, "plan"] = "Basic "
    with pytest.warns(OutlierWarning, match="'plan'.*'Basic '.*case or spaces"):
        answer(with_plan)


@every_method
def test_no_usable_column_is_an_error(clean, answer):
    with pytest.raises(ValueError, match="No usable feature columns"):
        answer(clean, ignore=["a", "b", "c"])


def test_a_column_that_is_left_out_draws_no_warning_about_its_categories():
    frame = pd.DataFrame({"x": np.arange(40) / 7, "flag": np.arange(40) > 35})
    frame["name"] = ["Ann", "ann", *(f"person {i}" for i in range(38))]
    frame["ticket"] = [f"{i:05}" for i in range(40)]
    with pytest.warns(OutlierWarning) as caught:
        frame.outliers.describe_rules("flag")
    about_them = [str(w.message) for w in caught if re.search("'name'|'ticket'", str(w.message))]
    assert len(about_them) == 1
    assert about_them[0].startswith("Left out 'name', 'ticket': the values look like identifiers")


@every_method
def test_numbers_that_are_labelled_as_ids_are_left_out_though_some_repeat(clean, answer):
    ids = np.random.default_rng(0).integers(10**5, 10**6, len(clean))
    ids[1::10] = ids[::10]
    with pytest.warns(OutlierWarning, match="Left out 'sample_id'.*identifiers.*set_index"):
        found = answer(clean.assign(sample_id=ids))
    assert_same(found, answer(clean))
