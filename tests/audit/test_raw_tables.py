"""A table as it comes: columns held as text, repeated rows, and the caller's own checks."""

import io

import numpy as np
import pandas as pd
import pytest
import tables
from test_repair import people

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def as_typed(frame):
    return frame.assign(
        kg=[f"{kg:.1f} kg".replace(".", ",") for kg in frame.kg],
        joined=frame.joined.dt.strftime("%d.%m.%Y"),
    )


def test_a_column_of_text_is_one_issue_and_one_fix_and_nothing_is_wrong():
    report = as_typed(people()).outliers.report()
    assert (report.verdict, len(report.cells)) == ("pass", 0)
    assert report.issues.key.tolist() == ["kg: held as text"]
    assert "held as text" in report.summary()
    assert set(report.issues.severity) == {"tidy"}
    assert report.issues.evidence.notna().all()
    assert {*report.issues.cause, *report.fixes.cause} == {"text"}
    pd.testing.assert_frame_equal(report.repair(), as_typed(people()))
    pd.testing.assert_frame_equal(report.repair(fixes=report.fixes), people(), check_dtype=False)
    assert as_typed(people()).outliers.report(accept=report.issues).issues.empty


def test_a_conversion_keeps_fixed_cells_and_says_what_it_loses():
    frame = people()
    frame.loc[:9, "kg"] *= 100
    frame = as_typed(frame)
    frame.loc[20, "joined"] = "31.06.2022"
    report = frame.outliers.report()
    assert report.issues.set_index("key").severity["joined: no date"] == "error"
    assert (
        "leaves 1 unreadable cell missing" in report.fixes.set_index("key").fix["joined: convert"]
    )
    assert report.repair(fixes=report.fixes).kg.tolist() == people().kg.tolist()


def test_each_column_says_how_it_was_read(rng):
    frame = as_typed(people()).assign(
        code=[f"C-{k:05}" for k in range(1_000)],
        remark=["".join(rng.choice(list("abcde "), 30)) for _ in range(1_000)],
        pay=[f"{50_000 + 37 * k:,}" for k in range(1_000)],
        same=1,
        secret=rng.normal(size=1_000),
    )
    frame.loc[0, "kg"] = "n/a"
    report = frame.outliers.report(ignore="secret")
    columns = report.columns.set_index("column")
    assert " ".join(columns) == "read_as examined missing distinct low high issues note"
    assert " ".join(columns.read_as) == "number number category date code text text number number"
    assert columns.index[~columns.examined].tolist() == ["remark", "pay", "same", "secret"]
    kg = people().kg[1:]
    assert columns.loc["kg"].tolist()[2:6] == [1, kg.nunique(), kg.min(), kg.max()]
    assert columns.high["joined"] == people().joined.max()
    assert "cannot safely be read" in columns.note["pay"]
    assert "Could not examine: remark, pay, same." in report.summary()
    assert "Not examined. It is constant" in report.to_html()


def test_the_summary_says_that_a_file_was_misread():
    text = people().to_csv(sep=";", decimal=",")
    frame = pd.read_csv(io.StringIO(text)).reset_index()
    assert "sep=" in frame.assign(x=np.arange(1_000) % 7).outliers.report().summary()


def sales(rng, rows=1_000):
    amounts = rng.lognormal(4, 1, rows).round(2)
    at = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 10**7, rows), "s")
    return pd.DataFrame({"amount": amounts, "at": at, "shop": rng.choice(list("abcd"), rows)})


@pytest.mark.parametrize(
    ("ids", "keywords", "key"),
    [
        (None, {}, "repeat: rows"),
        (range(1_020), {}, "repeat: rows under new ids"),
        ([f"T{k:05}" for k in range(1_020)], {"ignore": "id"}, "repeat: rows under new ids"),
    ],
)
def test_repeated_rows_are_located_and_dropped_only_when_asked(rng, ids, keywords, key):
    once = sales(rng)
    frame = pd.concat([once, once[:20]]).assign(**({} if ids is None else {"id": ids}))
    report = frame.outliers.report(**keywords)
    assert report.issues.set_index("key").positions[key] == list(range(1_000, 1_020))
    assert len(report.repair()) == 1_020
    pd.testing.assert_frame_equal(report.repair(fixes=report.fixes), frame[:1_000])


def test_a_pair_that_is_nearly_a_key_repeats_and_order_lines_do_not(rng):
    pairs = [[f"S{k}" for k in range(80)], [f"P{k}" for k in range(14)]]
    stock = pd.MultiIndex.from_product(pairs, names=["store", "item"]).to_frame(index=False)
    stock = pd.concat([stock, stock[:4]]).assign(count=rng.normal(1_000, 90, 1_124).round())
    (issue,) = stock.outliers.report().issues.query("cause == 'repeat'").itertuples()
    assert (issue.key, issue.positions) == ("repeat: item and store", [1_120, 1_121, 1_122, 1_123])
    lines = pd.DataFrame(
        {"order": rng.integers(0, 300, 2_000), "item": rng.integers(0, 200, 2_000)}
    )
    lines = ("N" + lines.astype(str)).assign(count=rng.integers(1, 3, 2_000), id=range(2_000))
    assert "repeat" not in set(lines.outliers.report().issues.cause)


def test_a_total_does_not_make_chance_copies_a_repeat(rng):
    parts = pd.DataFrame(rng.integers(0, 200, (1_000, 2)), columns=["a", "b"])
    assert parts.duplicated().sum() > 5
    assert parts.assign(total=parts.a + parts.b).outliers.report().issues.empty


def test_which_cells_are_missing_is_a_law(rng):
    frame = pd.DataFrame({"kind": rng.choice(["person", "firm"], 3_000)})
    frame["turnover"] = np.where(frame.kind == "firm", rng.normal(100, 10, 3_000).round(), np.nan)
    rows = frame.index[frame.kind == "firm"][:3]
    frame.loc[rows, "turnover"] = np.nan
    tables.assert_finds(frame.outliers.find(), rows)


def test_a_broken_check_is_an_error_in_every_table(tmp_path):
    frame = as_typed(people()).assign(**{"left at": people().joined + pd.Timedelta(days=9)})
    frame.loc[[3, 4], "left at"] = [pd.Timestamp("2019-01-01"), pd.NaT]
    frame = frame.set_axis(frame.index + 100)
    checks = {"in order": "joined <= `left at`", "light": "kg < 500"}
    report = frame.outliers.report(checks=checks, ignore="left at")
    issue = report.issues.iloc[0]
    assert (issue.key, issue.cause, issue.severity) == ("check: in order", "check", "error")
    assert (issue.positions, report.verdict) == ([3], "fail")
    assert report.mask().loc[103].tolist() == [False, False, False, True, True]
    assert set(report.cells.key) == {"check: in order"}
    assert "<mark>2019-01-01</mark>" in frame.outliers.report(checks=checks).to_html()
    report.to_excel(tmp_path / "review.xlsx")
    sheet = pd.read_excel(tmp_path / "review.xlsx", "Issues")
    assert frame.outliers.report(checks=checks, ignore="left at", accept=sheet).verdict == "pass"


def test_a_gap_breaks_only_a_check_that_asks_about_gaps():
    frame = people(200)
    frame.loc[:1, "kg"], frame.loc[:1, "team"] = np.nan, ["Otters", "Falcons"]
    baseline = people().outliers.fit()
    for report in (frame.outliers.report, lambda **own: baseline.report(frame, **own)):
        issues = report(checks=["kg > 0", "team != 'Otters' or kg.notna()"]).issues
        assert issues.query("cause == 'check'").positions.tolist() == [[0]]


def test_a_row_that_breaks_a_check_keeps_its_fix():
    frame = people()
    frame.loc[:9, "kg"] *= 1_000
    frame.loc[20, "cm"] = -999
    report = frame.outliers.report(checks="kg < 500")
    assert len(report.cells) == 11
    assert report.repair(fixes=report.fixes).kg.tolist() == people().kg.tolist()


def test_the_later_rows_of_a_repeat_break_unique():
    frame = people(60).assign(seat=[*range(56), 0, 1, None, None], coach=["A"] * 57 + ["B"] * 3)
    for unique, rows in (("seat", [56, 57]), (["seat", "coach"], [56])):
        report = frame.outliers.report(unique=unique)
        assert (report.issues.positions[0], report.verdict) == (rows, "fail")
        assert len(report.repair(fixes=report.fixes)) == 60 - len(rows)


@pytest.mark.parametrize(
    "check", ["kgs > 0", "kg >", "kg + 1", "kg = 1", "team > 3", "kg < @frame"]
)
def test_a_check_that_cannot_be_evaluated_is_named(check):
    with pytest.raises(ValueError, match="The check 'mine'"):
        people(50).outliers.report(checks={"mine": check})


def test_checks_are_texts_and_unique_names_columns():
    frame = people(50)
    with pytest.raises(ValueError, match="checks takes texts"):
        frame.outliers.report(checks=[frame.kg > 0])
    with pytest.raises(KeyError, match="unique: no column 'kgs'"):
        frame.outliers.report(unique="kgs")


@pytest.mark.parametrize("rows", [1_000, 3_000, 6_000])
def test_rounded_columns_that_go_together_repeat_by_chance(rng, rows):
    parcels = pd.DataFrame({"litres": rng.uniform(5, 60, rows).round(1)})
    parcels["kg"] = (0.2 * parcels.litres * rng.normal(1, 0.05, rows)).round(2)
    assert parcels.duplicated().sum() > 5
    assert "repeat" not in set(parcels.outliers.report().issues.cause)
    twice = pd.concat([parcels, parcels[: rows // 2]], ignore_index=True)
    assert "repeat" in set(twice.outliers.report().issues.cause)
