"""What only looks like a law or an entry error raises no alarm, and what is plainly wrong does."""

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._audit.issues.grouping import gather

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def test_a_branch_that_moved_to_another_region_is_no_error(rng):
    frame = pd.DataFrame(
        {"year": rng.integers(1995, 2025, 6_000), "nr": rng.integers(0, 30, 6_000)}
    )
    is_south = (frame.nr >= 15) | ((frame.nr == 3) & (frame.year >= 2022))
    frame = frame.assign(region=np.where(is_south, "south", "north"), nr="B" + frame.nr.astype(str))
    assert frame.outliers.report().verdict == "pass"


def test_a_flag_that_is_seldom_set_is_fixed_by_nothing(rng):
    frame = pd.DataFrame({"course": np.repeat([f"course {k}" for k in range(200)], 6)})
    frame["is_lab"] = frame.index < 60
    frame.loc[[0, 100, 200, 300], "is_lab"] ^= True
    assert "law" not in set(frame.outliers.report().cells.cause)


def test_spellings_that_another_column_tells_apart_are_two_things(rng):
    frame = pd.DataFrame({"town": rng.choice(["Newport", "Leeds"], 1_000), "land": "GB"})
    frame.loc[:19], frame.loc[20:300] = ["New Port", "US"], ["Austin", "US"]
    assert frame.outliers.report().verdict == "pass"


def test_a_gap_is_no_group_of_peers_and_a_date_has_none(rng):
    frame = pd.DataFrame({"age": rng.uniform(0, 100, 3_000), "parking": rng.uniform(0, 9, 3_000)})
    frame.loc[:299] = np.c_[np.r_[95, rng.uniform(1, 9, 299)], np.full(300, np.nan)]
    frame["town"] = np.repeat(list("abcdefghij"), 300)
    frame["day"] = pd.Timestamp("2020") + pd.to_timedelta(np.r_[2_999, 1:3_000], "D")
    assert 0 not in frame[["age", "parking"]].outliers.find().index
    assert "day" not in set(frame[["town", "day"]].outliers.find().column)


def test_an_estimate_stays_within_its_column(rng):
    x = np.r_[14, rng.normal(5, 1, 2_000)]
    frame = pd.DataFrame({"x": x, "y": np.r_[50, (10 * x[1:] + rng.normal(0, 1, 2_000))]})
    line = frame.assign(bad=frame.index == 0).outliers.explain("bad", about="y", layout="long")
    assert line.expected.item() <= frame.y.max() + 1


def test_a_number_beside_many_zeros_is_set_against_the_other_amounts(rng):
    tolls = np.r_[0.4, rng.normal(60, 3, 200).round(1), np.zeros(1_800)]
    frame = pd.DataFrame({"toll": tolls, "bad": np.arange(2_001) == 0})
    assert "rows with toll above 0" in frame.outliers.explain("bad").reason[0]


def test_a_few_negative_ages_are_found_and_a_tail_across_zero_is_not(rng):
    ages = rng.uniform(10, 90, 600).round() * np.where(np.arange(600) < 20, -1, 1)
    found = pd.DataFrame({"age": ages, "gain": rng.normal(2, 1, 600)}).outliers.find()
    tables.assert_finds(found, range(20), others=1)


def test_codes_of_letters_and_digits_have_no_one_form(rng):
    codes = ["".join(rng.choice(list("ABCDEFGHKLM"), 4)) for _ in range(2_000)]
    codes[:60] = [f"{code[:2]}{k:02}" for k, code in enumerate(codes[:60])]
    frame = pd.DataFrame({"code": codes, "x": rng.normal(size=2_000)})
    assert "form" not in set(frame.outliers.report().cells.cause)


def test_a_flagged_row_that_is_blank_gets_an_answer(rng):
    frame = pd.DataFrame(rng.normal(size=(150, 3))).mask(rng.random((150, 3)) < 0.5)
    frame.loc[0] = np.nan
    assert len(frame.assign(bad=frame.index < 3).outliers.explain("bad")) == 3


@pytest.mark.parametrize(("tolerance", "is_found"), [(8.9, True), (9.1, False)])
def test_a_tolerance_ends_where_it_says(rng, tolerance, is_found):
    frame = pd.DataFrame(rng.uniform(10, 90, (500, 2)).round(2), columns=["net", "fee"])
    frame["total"] = (frame.net + frame.fee + np.r_[9, np.zeros(499)]).round(2)
    assert (0 in frame.outliers.find(tolerance={"total": tolerance}).index) == is_found


@pytest.mark.parametrize("groups", [["adult", "youth", "child"], [1, 2, 3]])
def test_an_accepted_value_is_only_accepted_in_its_group(rng, groups):
    frame = pd.DataFrame({"group": np.tile(groups, 400), "kg": np.tile([80.0, 50, 20], 400)})
    frame["kg"] += rng.normal(0, 2, 1_200).round(1)
    frame.loc[[1, 2], "kg"] = 79.5
    found = frame.outliers.find(about="kg")
    left = frame.outliers.find(about="kg", accept=found.loc[[1]])
    assert ({1, 2} & set(found.index), {1, 2} & set(left.index)) == ({1, 2}, {2})


@pytest.mark.parametrize(
    ("formats", "days", "impossible"),
    [
        (["%d/%m/%Y", "%Y-%m-%d"], 3_000, ["30/02/2011", "2013-04-31", "15/15/2012"]),
        (["%d.%m.%y", "%b %d, %Y", "%d-%b-%y"], 3_000, ["31.09.11", "Feb 29, 2013", "31-Nov-12"]),
        (["%m/%d/%Y %H:%M", "%d %B %Y"], 40, ["06/31/2010 08:00"]),
        (["%d/%m/%Y", "%m/%d/%Y"], 3_000, ["31/04/2011"]),
        (["%y/%m/%d", "%d-%b-%Y"], 9_000, []),
    ],
)
def test_impossible_dates_are_found_among_several_formats(rng, formats, days, impossible):
    dates = pd.Timestamp("2010") + pd.to_timedelta(rng.integers(0, days, 900), "D")
    texts = [*impossible, *(day.strftime(rng.choice(formats)) for day in dates)]
    cells = pd.DataFrame({"due": texts, "x": rng.random(len(texts))}).outliers.report().cells
    assert sorted(cells.found[cells.key == "due: no date"]) == sorted(impossible)


def test_codes_that_look_like_dates_are_no_impossible_dates(rng):
    codes = ["-".join(map(str, rng.integers(10, 45, 3))) for _ in range(900)]
    issues = pd.DataFrame({"sort_code": codes, "x": rng.random(900)}).outliers.report().issues
    assert "sort_code: no date" not in set(issues.key)


def shops_of_all_sizes(rng, share):
    visits = np.ceil(rng.lognormal(3, 1.5, 1_500))
    return pd.DataFrame({"visits": visits, "returns": np.ceil(visits * share)})


def test_a_count_that_only_tends_to_be_smaller_breaks_no_order(rng):
    frame = shops_of_all_sizes(rng, rng.lognormal(-1.5, 0.4, 1_500).clip(max=0.9))
    frame.loc[frame.visits < 5, "visits"] += 1
    frame.loc[:1] = [[20, 23], [8, 9]]
    assert not frame.outliers.find().reason.str.contains("in order").any()
    frame.loc[:1] = [[20, 900], [8, 700]]
    assert frame.outliers.find().reason[[0, 1]].str.contains("in order").all()


def test_a_part_that_may_reach_its_whole_may_not_pass_it(rng):
    frame = shops_of_all_sizes(rng, rng.uniform(0.2, 1, 1_500))
    frame.loc[0] = [20, 23]
    assert "in order" in frame.outliers.find().reason[0]


@pytest.mark.parametrize(("other", "positions"), [(3_200, [[0, 1]]), (3_100, [[0], [1]])])
def test_one_number_that_two_checks_report_is_one_issue(rng, monkeypatch, other, positions):
    def with_a_topic_for_each(findings, describer):
        for finding in findings:
            finding.topics = (finding.topics[0]._replace(key=f"row {finding.row}"),)
        return gather(findings, describer)

    monkeypatch.setattr("pandas_outlier._audit.issues.listing.gather", with_a_topic_for_each)
    frame = pd.DataFrame({"site": [3_200, other, *rng.integers(2_000, 2_090, 300)]})
    assert sorted(frame.outliers.report().issues.positions) == positions
