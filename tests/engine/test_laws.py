"""Laws that nearly all rows obey: formulas, order, running totals, keys and mappings."""

import numpy as np
import pandas as pd
import pytest
import tables

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def amounts(rng, columns):
    return pd.DataFrame(
        rng.lognormal(3, 0.6, (1_500, len(columns))).round(2), columns=list(columns)
    )


@pytest.mark.parametrize("wrong", [1, 60])
@pytest.mark.parametrize(
    "formula", ["a + b + c + d + e", "a + b - c", "a * b", "a * b / c", "0.21 * a"]
)
def test_a_formula_is_stated_with_its_count(rng, formula, wrong):
    frame = amounts(rng, "abcde")
    frame["total"] = frame.eval(formula).round(2)
    frame.loc[: wrong - 1, "total"] += rng.uniform(3, 9, wrong).round(2)
    found = frame.outliers.find(n_reasons=3).query("kind == 'relation'")
    tables.assert_finds(found, range(wrong), others=0)
    assert found.index.is_unique
    assert f"they agree in {1_500 - wrong:,} of 1,500 rows." in found.reason[0]


def test_the_sentence_of_a_sum(rng):
    frame = amounts(rng, ["food", "fuel", "rent"])
    frame.loc[0] = [20, 30.5, 18]
    frame["total"] = frame.sum(axis=1).round(2)
    frame.loc[0, "total"] = 77.5
    line = frame.outliers.find().loc[0]
    assert (
        line.reason
        == "total is 77.5, but food + fuel + rent is 68.5; they agree in 1,499 of 1,500 rows."
    )
    assert line.expected == 68.5


def test_rounding_and_a_part_that_is_mostly_zero_break_no_sum(rng):
    parts = pd.DataFrame(rng.lognormal(3, 0.6, (1_500, 3)), columns=list("abc"))
    parts["c"] *= rng.random(1_500) < 0.02
    frame = parts.assign(total=parts.sum(axis=1)).round(1)
    frame.loc[0, "total"] += 2
    assert frame.outliers.find().query("kind == 'relation'").index.tolist() == [0]


def test_independent_and_merely_related_columns_have_no_laws(rng):
    frame = pd.DataFrame(rng.integers(1, 9, (2_000, 25))).join(amounts(rng, "abcdefgh"))
    frame["above"] = frame.a + rng.normal(15, 5, 2_000)
    frame["apart"] = rng.uniform(500, 900, 2_000)
    assert "law" not in set(frame.outliers.report().cells.cause)


def test_order_between_numbers_and_between_dates(rng):
    frame = pd.DataFrame({"seats": rng.integers(50, 300, 2_000)})
    frame["sold"] = (frame.seats * rng.uniform(0.5, 1, 2_000)).astype(int)
    frame["booked"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, 2_000), "D")
    frame["flown"] = frame.booked + pd.to_timedelta(rng.geometric(0.05, 2_000) - 1, "D")
    frame.loc[0, "sold"] = frame.seats[0] + 2
    frame.loc[1, "flown"] = frame.booked[1] - pd.Timedelta(days=1)
    found = frame.outliers.find()
    assert found.reason[[0, 1]].str.contains("in order in 1,999 of 2,000 rows").all()


def test_a_running_total_may_start_anew_but_not_fall(rng):
    day = pd.date_range("2022-01-01", periods=900)
    frame = pd.DataFrame(
        {"day": day, "so far": pd.Series(rng.geometric(0.05, 900)).groupby(day.year).cumsum()}
    )
    frame.loc[200, "so far"] = frame["so far"][199] - 1
    found = frame.outliers.find(time="day")
    assert found.index[found.reason.str.contains("running total")].tolist() == [200]


@pytest.mark.parametrize("as_numbers", [False, True])
def test_a_repeated_key(as_numbers):
    frame = tables.customers()
    frame["account"] = np.arange(5_000, 7_000) if as_numbers else frame.account
    frame.loc[[0, 2], "account"] = frame.account[[1, 3]].to_numpy()
    found = frame.outliers.find()
    tables.assert_finds(found, range(4))
    assert found.reason[0].endswith("as in 1 other row; it is unique in 1,996 of 2,000 rows.")


def test_codes_that_repeat_by_chance_are_no_key(rng):
    frame = tables.customers().assign(account=[f"R{i:05}" for i in rng.integers(0, 100_000, 2_000)])
    assert "account" not in set(frame.outliers.find().column)


def test_one_column_fixes_another():
    right = tables.customers()
    frame = right.copy()
    frame.loc[:29, "town"] = np.where(right.town[:30] == "Huelva", "Granada", "Huelva")
    report = frame.outliers.report()
    tables.assert_finds(report.cells, range(30))
    assert "postcode fixes town in 1,970 of 2,000 rows" in report.cells.reason[0]
    pd.testing.assert_frame_equal(report.repair(), frame)
    pd.testing.assert_frame_equal(report.repair(fixes=report.fixes), right)


def test_a_number_that_names_a_thing_is_no_amount(rng):
    shop = rng.integers(0, 50, 1_500)
    frame = pd.DataFrame({"shop": [f"shop {s}" for s in shop], "id": rng.permutation(50)[shop]})
    frame.loc[0, "id"] = (frame.id[0] + 1) % 50
    found = frame.outliers.find()
    assert found.index.tolist() == [0]
    assert found[["value", "expected"]].isna().all(axis=None)


def test_addresses_that_come_again_by_chance_are_no_key(rng):
    mail = [f"u{number}@example.org" for number in rng.integers(0, 10**6, 10_000)]
    found = pd.DataFrame({"mail": mail, "x": rng.normal(size=10_000)}).outliers.find()
    assert len(set(mail)) < 9_980
    assert "mail" not in set(found.column)


def test_the_last_digits_of_computed_numbers_break_no_law(rng):
    frame = amounts(rng, "ab") / 7
    frame["total"] = frame.a + frame.b
    frame.loc[0, "total"] *= 1 + 1e-10
    frame.loc[1, "total"] *= 1.01
    assert frame.outliers.report().cells.query("cause == 'law'").index.tolist() == [1]


def test_what_changes_with_the_year_is_no_mapping(rng):
    frame = pd.DataFrame({"firm": np.repeat([f"firm {k}" for k in range(60)], 12)})
    frame["year"], frame["x"] = np.tile(range(2000, 2012), 60), rng.normal(size=720)
    frame["town"] = rng.choice(["Oslo", "Bergen", "Molde", "Narvik"], 60).repeat(12)
    frame.loc[(frame.index < 96) & (frame.year > 2009), "town"] = "Oslo"
    assert "law" not in set(frame.outliers.report().cells.cause)
