"""`issues`: one line for each thing to decide, and what it means to accept one."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import tables
from test_repair import people, spoilt, through

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture(scope="module")
def report():
    frame = spoilt()
    frame.loc[80, "kg"], frame.loc[81, "team"] = 333.3, "Otlers"
    return frame.outliers.report()


def test_the_keys_that_users_store(report):
    assert report.issues.set_index("key").severity.to_dict() == {
        "kg: multiplied by 1,000": "error",
        "cm: multiplied by 10": "error",
        "cm: filler -999": "error",
        "joined: 100 years too late": "error",
        "kg: high": "doubt",
        "team: spelling 'Otlers'": "doubt",
        "team: case": "tidy",
    }
    assert set(report.fixes.key) == {
        "kg: divide by 1,000",
        "cm: divide by 10",
        "cm: make -999 missing",
        "joined: take off 100 years",
        *(f"team: {name.lower()!r} to {name!r}" for name in ("Falcons", "Otters", "Badgers")),
        "team: 'Otlers' to 'Otters'",
    }


def test_the_keys_of_laws_and_of_the_whole_table():
    frame = tables.customers().assign(fee=lambda f: f.index % 17 + 0.5)
    frame["total"] = frame.owed + frame.fee
    frame.loc[0, "total"] += 3
    frame.loc[1, "town"] = "Huelva" if frame.town[1] != "Huelva" else "Granada"
    frame.loc[2, "account"] = "ES123456"
    issues = pd.concat([frame, frame[10:30]]).outliers.report().issues
    assert set(issues.key) == {
        "total: breaks the sum of fee, owed, total",
        f"town: is {frame.town[1]} for postcode {frame.postcode[1]}",
        "account: form",
        "repeat: rows",
    }


def test_the_table_of_issues(report):
    issues = report.issues
    assert " ".join(issues) == "key column cause severity rows positions low high evidence text"
    assert (
        " ".join(report.fixes) == "key column cause cells fix found suggested sure likely witness"
    )
    assert issues.severity.tolist() == ["error"] * 4 + ["doubt"] * 2 + ["tidy"]
    assert issues.index.equals(pd.RangeIndex(7))
    crowd = issues.set_index("key").loc["kg: multiplied by 1,000"]
    assert (crowd.positions, crowd.rows, crowd.cause) == (list(range(30)), 30, "scale")
    assert (crowd.low, crowd.high) == (spoilt().kg[:30].min(), spoilt().kg[:30].max())
    assert issues.query("column == 'team'")[["low", "high"]].isna().all(axis=None)
    assert set(issues.positions.explode()) == set(report.cells.position)
    assert report.fixes.cells.sum() == len(report.cells) - 1


def test_an_issue_has_the_evidence_of_its_strongest_finding():
    frame = people()
    frame.loc[[0, 1], "kg"] = [333.3, 250.0]
    issues = pd.concat([frame, frame[10:30]]).outliers.report().issues.set_index("key")
    found = pd.concat([frame, frame[10:30]]).outliers.find()
    assert issues.evidence["kg: high"] == pytest.approx(found.evidence[[0, 1]].max())
    assert issues.evidence["repeat: rows"] > 3


def test_the_page_links_to_each_issue(report):
    page = report.to_html()
    links = re.findall('href="#(.*?)"', page)
    assert links == re.findall('<h2 id="(.*?)"', page)
    assert len(set(links)) == len(report.issues)


def test_as_json(report):
    values = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (values["verdict"], values["counts"]["error"], values["counts"]["rows"]) == (
        "fail",
        4,
        1_000,
    )
    assert [issue["key"] for issue in values["issues"]] == report.issues.key.tolist()
    assert [fix["sure"] for fix in values["fixes"]] == report.fixes.sure.tolist()


def test_the_verdict_of_one_table():
    frame = people()
    assert frame.outliers.report().verdict == "pass"
    frame.loc[0, "kg"] = 333.3
    assert frame.outliers.report().verdict == "warn"


def test_a_reviewer_strikes_lines_out_of_the_workbook(report, tmp_path):
    report.to_excel(tmp_path / "review.xlsx")
    sheets = pd.read_excel(tmp_path / "review.xlsx", None)
    mended = report.repair(fixes=sheets["Fixes"].query("column != 'cm'"))
    assert (mended.team[81], mended.kg[0], mended.cm[40]) == ("Otters", people().kg[0], -999)
    left = mended.outliers.report(accept=sheets["Issues"].query("column == 'cm'"))
    assert left.issues.positions.tolist() == [[80]]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"fixes": ["kg: double"]}, "no fix 'kg: double'"),
        ({"fixes": pd.DataFrame({"fix": ["x"]})}, "lacks the column 'key'"),
    ],
)
def test_mistakes_in_a_repair_are_named(report, keywords, message):
    with pytest.raises(ValueError, match=message):
        report.repair(**keywords)


@pytest.mark.parametrize("how", ["csv", "excel"])
def test_accepted_refunds_hide_no_larger_refund_and_no_peak(rng, how):
    def ledger():
        amounts = rng.normal(50, 8, 2_000).round(2)
        return pd.DataFrame({"amount": np.where(np.arange(2_000) < 50, -amounts, amounts)})

    fine = through(ledger().outliers.report().issues[["key", "low", "high"]], how)
    later = ledger()
    later.loc[[60, 61, 62], "amount"] = [-5_000, 777, -150]
    assert sorted(later.outliers.report(accept=fine).cells.index) == [60, 61]
    assert sorted(later.outliers.find(accept=fine).index) == [60, 61]


@pytest.mark.parametrize(("peak", "is_found"), [(290, False), (310, True)])
def test_an_issue_is_accepted_up_to_twice_as_far_from_the_usual(rng, peak, is_found):
    values = rng.normal(100, 5, 1_000).round(1)
    fine = pd.DataFrame({"kw": [200, *values]}).outliers.report().issues
    later = pd.DataFrame({"kw": [peak, *values]}).outliers.find(accept=fine)
    assert (0 in later.index) == is_found


def test_an_accepted_spelling_hides_no_other():
    frame = people()
    frame.loc[0, "team"] = "Otlers"
    fine = frame.outliers.report().issues
    frame.loc[1, "team"] = "Badgerz"
    assert frame.outliers.find(accept=fine).index.tolist() == [1]


@pytest.mark.parametrize("level", ["Otters\r", "Ott\x07ers", "Otter\udce9"])
def test_any_level_survives_the_workbook(level, tmp_path):
    frame = people().astype({"team": object})
    frame.at[0, "team"] = level
    report = frame.outliers.report()
    report.to_excel(tmp_path / "review.xlsx")
    assert report.verdict != "pass"
    fine = pd.read_excel(tmp_path / "review.xlsx", "Issues")
    assert frame.outliers.report(accept=fine).verdict == "pass"


def test_ends_that_are_no_numbers_are_named():
    fine = pd.read_csv(io.StringIO("key,low,high\nkg: high,1,much"))
    with pytest.raises(ValueError, match="'high' must hold numbers; got 'much'"):
        people(50).outliers.find(accept=fine)


@pytest.mark.parametrize("known_by", ["name", "at"])
def test_one_storm_is_one_issue(rng, known_by):
    frame = pd.DataFrame({"name": np.repeat([f"storm {k}" for k in range(25)], 160)})
    frame["at"] = pd.date_range("2020", periods=4_000, freq="6h")
    frame["wind"], frame["width"] = rng.normal(50, 5, (2, 4_000)).round(1)
    frame.loc[800:822:2, "wind"] += rng.uniform(45, 250, 12).round()
    frame.loc[801:823:2, "width"] += rng.uniform(45, 250, 12).round()
    frame = frame[["wind", "width"]].assign(**{known_by: frame[known_by]})
    report = frame.outliers.report(about=["wind", "width"])
    storm = [positions for positions in report.issues.positions if 800 <= positions[0] < 840]
    assert len(storm) == 1
    assert "(also: " in report.issues.text[0]
    assert frame.outliers.report(about=["wind", "width"], accept=report.issues).verdict == "pass"


def test_a_wild_value_is_not_lost_among_mild_ones(rng):
    frame = pd.DataFrame({"x": np.r_[54_321, 160, 170, rng.uniform(10, 90, 1_000).round()]})
    assert frame.outliers.report().issues.positions.tolist() == [[0], [1, 2]]


def deliveries(rng, rows=3_000):
    frame = pd.DataFrame(rng.normal(100, 10, (rows, 3)).round(1), columns=["kg", "km", "eur"])
    frame["sent"] = pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    frame["received"] = frame.sent + pd.to_timedelta(rng.integers(1, 9, rows), "D")
    return frame.assign(parcel=[f"P{k:06}" for k in range(rows)])


def test_contradictions_come_before_values_that_are_far_out(rng):
    frame = deliveries(rng)
    frame.loc[0, "kg"], frame.loc[1, "km"] = 4_321.0, 612.0
    frame.loc[2, "received"] = frame.sent[2] - pd.Timedelta(days=3)
    frame.loc[3, "parcel"] = frame.parcel[4]
    positions = frame.outliers.report().issues.positions.tolist()
    assert sorted(positions[:2]) == [[2], [3, 4]]
    assert positions[2:4] == [[0], [1]]


def test_dates_in_a_csv_file_are_no_issue_but_can_be_converted(rng):
    report = pd.read_csv(io.StringIO(deliveries(rng).to_csv(index=False))).outliers.report()
    assert "text" not in set(report.issues.cause)
    assert report.repair(fixes=["sent: convert"]).sent.dtype.kind == "M"


def shops(rng):
    shop = rng.integers(0, 40, 2_000)
    frame = pd.DataFrame({"shop": [f"S{k:03}" for k in shop], "sales": rng.normal(90, 9, 2_000)})
    names = ["".join(rng.choice(list("aeiouklmnrst"), 8)) for _ in range(40)]
    return frame.assign(
        manager=[names[k // 2] for k in shop], town=[names[20 + k % 20].title() for k in shop]
    )


@pytest.mark.parametrize("rows", [[7], [7, 300, 900, 1_200, 1_700]])
def test_rows_that_differ_in_several_columns_are_one_issue(rng, rows):
    frame = shops(rng)
    frame.loc[rows, ["manager", "town"]] = [[f"new {k}", f"Elsewhere {k}"] for k in rows]
    report = frame.outliers.report()
    assert [own for own in report.issues.positions if rows[0] in own] == [rows]
    assert {"manager", "town"} <= set(report.cells.column)
    assert set(report.cells.key) == set(report.issues.key)
    assert frame.outliers.report(accept=report.issues).verdict == "pass"


def test_rows_in_other_units_are_one_issue_with_a_fix_for_each_column(rng):
    frame = deliveries(rng)
    frame.loc[:29, ["kg", "km"]] *= 1_000
    report = frame.outliers.report()
    assert [own for own in report.issues.positions if 0 in own] == [list(range(30))]
    assert {"kg: divide by 1,000", "km: divide by 1,000"} <= set(report.fixes.key)


def test_an_accepted_dependency_hides_no_wild_number_in_its_row(rng):
    frame = shops(rng)
    frame.loc[7, "manager"] = "new"
    accepted = frame.outliers.report().issues
    frame.loc[7, "sales"] = 3_456.0
    assert frame.outliers.report(accept=accepted).cells.column.tolist() == ["sales"]


def with_long_tails():
    """Return normal columns without errors, of which three have one value a little further out."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(100, 10, (8_000, 4)).round(1), columns=list("abcd"))
    frame.loc[0, "a"], frame.loc[1, "b"], frame.loc[2, "c"] = 149.0, 150.0, 50.0
    return frame


def test_issues_that_may_be_chance_share_the_last_line():
    frame = with_long_tails()
    frame.loc[3, "d"] = 345.0
    report = frame.outliers.report()
    assert report.issues.key.tolist() == ["d: high", "weak evidence"]
    assert {0, 1, 2} <= set(report.issues.positions[1])
    assert report.issues.text[1].endswith("In a table of 8,000 rows, this may be chance.")
    assert set(report.cells.key[[0, 1, 2]]) == {"weak evidence"}
    assert "are slightly unusual" in report.to_html()


def test_the_accepted_weak_line_hides_nothing_stronger():
    frame = with_long_tails()
    accepted = through(frame.outliers.report().issues, "csv")
    assert frame.outliers.report(accept=accepted).verdict == "pass"
    frame.loc[0, "a"] = 190.0
    assert frame.outliers.report(accept=accepted).cells.position.tolist() == [0]


def test_a_weak_issue_is_still_accepted_by_its_own_key():
    accepted = pd.DataFrame({"key": ["a: high"], "low": [149.0], "high": [149.0]})
    left = set(with_long_tails().outliers.report(accept=accepted).cells.position)
    assert left & {0, 1, 2} == {1, 2}


def test_flagged_rows_keep_their_own_issues():
    frame = with_long_tails()
    issues = frame.assign(bad=frame.index < 3).outliers.report("bad").issues
    assert set(issues.key) == {"a: high", "b: high", "c: low"}


def test_a_wild_value_in_a_small_table_is_not_put_down_to_chance(rng):
    frame = pd.DataFrame({"size": np.tile(["S", "L"], 40), "kg": np.tile([2.0, 900], 40)})
    frame["kg"] *= rng.uniform(0.9, 1.1, 80).round(2)
    frame.loc[0, "kg"] = 61.3
    issues = frame.outliers.report().issues
    assert issues.positions[0] == [0]
    assert "chance" not in issues.text[0]


def test_a_unit_that_changed_in_one_segment_is_one_issue(rng):
    def orders(rows):
        country = rng.choice(["DE", "FR", "NL"], rows)
        return pd.DataFrame({"country": country, "total": rng.normal(60, 8, rows).round(2)})

    baseline, batch = orders(3_000).outliers.fit(), orders(300)
    batch.loc[batch.country == "FR", "total"] *= 100
    report = baseline.report(batch)
    assert report.issues.cause.tolist() == ["shift"]
    assert set(report.cells.key) == set(report.issues.key)


def test_a_zero_that_may_stand_for_missing_comes_before_a_value_as_far_out(rng):
    frame = pd.DataFrame(rng.normal(100, 5, (1_000, 2)).round(1), columns=["pulse", "kg"])
    frame.loc[0, "kg"], frame.loc[1, "pulse"] = 243.7, 0
    assert frame.outliers.report().issues.column.tolist()[:2] == ["pulse", "kg"]


def test_a_title_that_is_true_of_some_rows_counts_them(rng):
    frame = pd.DataFrame(rng.normal(50, 5, (4_000, 2)).round(1), columns=["wind", "width"])
    frame["at"] = pd.date_range("2020", periods=4_000, freq="6h")
    frame.loc[800:806:2, "wind"] += [91, 102, 113, 124]
    frame.loc[801:805:2, "width"] += [61, 67, 73]
    report = frame.outliers.report(about=["wind", "width"])
    title = "wind is unusually high in 4 of these rows (also: width is unusually high)"
    assert report.issues.text[0].startswith(f"{title}: 7 rows")
    assert f"{title} <small>(7 rows)" in report.to_html()


def test_issues_about_flagged_rows_hold_only_their_own_rows(rng):
    frame = pd.DataFrame(rng.normal(50, 5, (2_000, 2)).round(1), columns=["debt", "assets"])
    frame["status"] = np.where(frame.index < 40, "widow", rng.choice(["single", "married"], 2_000))
    frame.loc[:3, "debt"] += [91, 102, 113, 124]
    frame.loc[4:6, "assets"] += [61, 67, 73]
    flags = frame.index < 7
    issues = frame.outliers.report(flags).issues.set_index("key", drop=False)
    assert issues.positions[["debt: high", "assets: high"]].tolist() == [[0, 1, 2, 3], [4, 5, 6]]
    left = frame.outliers.report(flags, accept=issues.loc[["debt: high"]]).issues
    assert "assets: high" in set(left.key)
