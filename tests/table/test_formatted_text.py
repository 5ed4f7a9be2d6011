"""Numbers and dates that are held as formatted text."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest
import tables
from answers import assert_same, every_method

from pandas_outlier import OutlierWarning
from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.conversion import converted, with_day_and_month_swapped, written

AMOUNTS = pd.Series(np.random.default_rng(0).normal(500, 2_000, 80).round(2))
MOMENTS = pd.Series(pd.date_range("2023-01-03 05:07", periods=80, freq="4927min", unit="us"))
DAYS = MOMENTS.dt.normalize()
GERMAN = str.maketrans(",.", ".,")


def read(cells):
    """The column, and its warnings as one text."""
    column = read_column("x", pd.Series(cells), notices := Notices())
    with warnings.catch_warnings(record=True, action="always") as caught:
        notices.emit()
    return column, " ".join(str(warning.message) for warning in caught)


def values_of(cells):
    return converted(pd.Series(cells), read(cells)[0].field).tolist()


def strays_of(column):
    return [] if column.unparsed is None else list(filter(None, column.unparsed))


NUMBER_FORMATS = {
    "thousands": "{:,.2f}".format,
    "German": lambda v: f"{v:,.2f} €".translate(GERMAN),
    "decimal comma": lambda v: f"{v:.2f}".translate(GERMAN),
    "French": lambda v: f"{v:,.2f}".replace(",", "\u202f").replace(".", ","),
    "Swiss": lambda v: f"CHF {v:,.2f}".replace(",", "'"),
    "dollars": lambda v: f"-${-v:,.2f}" if v < 0 else f"${v:,.2f}",
    "reais": lambda v: f"R$ {v:,.2f}".translate(GERMAN),
    "brackets": lambda v: f"(£{-v:,.2f})" if v < 0 else f"£{v:,.2f}",
    "minus last": lambda v: f"{-v:.2f}-" if v < 0 else f"{v:.2f}",
    "typographic minus": lambda v: f"{v:.2f}".replace("-", "\u2212"),
    "percent": "{:.2f}%".format,
    "unit": "{:.2f} km/h".format,
    "close unit": "{:.2f}°C".format,
    "area": "{:.2f} m²".format,
}


@pytest.mark.parametrize("name", NUMBER_FORMATS)
def test_numbers_are_read_converted_and_written_back(name):
    cells = AMOUNTS.map(NUMBER_FORMATS[name])
    column, warning = read(cells)
    assert column.values.tolist() == AMOUNTS.tolist()
    is_signed_oddly = name in ("brackets", "minus last", "typographic minus")
    below = f", or {NUMBER_FORMATS[name](-1234.5)!r} if negative" if is_signed_oddly else ""
    assert f"'x' (numbers written like {NUMBER_FORMATS[name](1234.5)!r}{below})" in warning
    pd.testing.assert_series_equal(converted(cells, column.field), AMOUNTS)
    assert [written(column.field, value) for value in column.values] == cells.tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y-%m-%d", "%d-%b-%y"),
        *("%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d%b%Y", "%d-%m-%Y %H:%M", "%Y-%m-%dT%H:%M:%S"),
        *("%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y, %H:%M"),
    ],
)
def test_dates_are_read_converted_and_written_back(pattern):
    clean = MOMENTS if "%M" in pattern else DAYS
    cells = clean.dt.strftime(pattern)
    column, _ = read(cells)
    assert column.values.tolist() == read(clean)[0].values.tolist()
    pd.testing.assert_series_equal(converted(cells, column.field), clean)
    assert [written(column.field, value) for value in column.values] == cells.tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["953", "1,268", "87"], [953, 1268, 87]),
        (["953", "1.268", "87"], [953, 1268, 87]),
        (["0", "12,500", "3,400"], [0, 12500, 3400]),
        (["1", "1.125", "2"], [1, 1.125, 2]),
        (["1.268", "2.500"], [1.268, 2.5]),
        (["1,268", "0,125"], [1.268, 0.125]),
        (["1,268", "2,5", "3"], [1.268, 2.5, 3]),
        (["1.268", "1.000.000"], [1268, 1e6]),
        (["$52,000", "$61,500"], [52000, 61500]),
        (["₹12,34,567", "₹950"], [1234567, 950]),
        (["$5.50", "0", "$7"], [5.5, 0, 7]),
        (["1 day", "2 days", "30 days"], [1, 2, 30]),
        (["1.234,5", 1.234, 7], [1234.5, 1.234, 7]),
        (["1/2/2024", "13/2/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/01/2024", "02/02/2024"], ["2024-01-01", "2024-02-02"]),
        (["31.12.9999", "01.02.2024"], ["9999-12-31", "2024-02-01"]),
        (["Sept 3rd, 2024", "June 21st, 2024"], ["2024-09-03", "2024-06-21"]),
        (["February 2020", "May 2021"], ["2020-02-01", "2021-05-01"]),
        (["13/02/2024", "01/03/2024 0:30"], ["2024-02-13", "2024-03-01 00:30"]),
        (["13/02/2024", dt.date(2024, 3, 1)], ["2024-02-13", "2024-03-01"]),
        (["13/02/2024 10:00 +0200"], ["2024-02-13 08:00Z"]),
    ],
)
def test_the_column_decides(cells, expected):
    assert values_of(cells) == [pd.Timestamp(v) if isinstance(v, str) else v for v in expected]


def test_one_slip_does_not_turn_thousands_into_decimals():
    cells = [f"{n:,}" for n in range(500, 1_500, 7)]
    column, _ = read([*cells, "1,26"])
    assert column.values[:-1].tolist() == list(range(500, 1_500, 7))
    assert strays_of(column) == ["1,26"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([f"{n:,}" for n in range(1_000, 9_000, 99)], "thousands or decimals.*thousands="),
        ([f"1.{n} €" for n in range(100, 180)], "thousands or decimals"),
        ([f"{n}{unit}" for n in range(40) for unit in ("kg", "lb")], "units or formats differ"),
        ([f"{sign}{n}" for n in range(40) for sign in "$€"], "units or formats differ"),
        ([f"{d}/{m}/2024" for d in range(1, 13) for m in range(1, 7)], "dayfirst=True"),
        (DAYS.dt.strftime("%y/%m/%d"), "order of day, month and year"),
        ([*DAYS.dt.strftime("%d/%m/%Y"), *DAYS.dt.strftime("%m/%d/%Y")], "dayfirst=True"),
        ([*DAYS.dt.strftime("%d/%m/%Y"), *DAYS.dt.strftime("%d %b %Y")], "several formats"),
    ],
)
def test_without_one_reading_a_warning_names_the_cause(cells, cause):
    frame = tables.noise(len(cells), 2).drop(columns="bad").assign(x=cells)
    with pytest.warns(OutlierWarning, match=f"Left out 'x' \\(such as .*{cause}"):
        assert "x" not in set(frame.outliers.find().column)


@pytest.mark.parametrize(
    "cells",
    [
        [*map(str, range(10_000, 99_999, 100)), *(f"NW{n % 9}" for n in range(100))],
        [*map(str, range(536_000, 536_500)), *(f"C{n}" for n in range(536_500, 536_510))],
        [f"{n:05}" for n in range(1_000, 99_999, 700)],
        [f"{n} {a}{b}" for n in range(1_011, 1_020) for a in "AB" for b in "KLM"],
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABCDEF"],
        [f"192.168.100.{n}" for n in range(1, 255)],
        [f"612 345 {n}" for n in range(100, 200)],
        [f"{a}.{b}.{c}" for a in range(1, 4) for b in range(9) for c in range(14)],
        [*map(str, range(1, 60)), *(f"M{n}" for n in range(20)), *(f"{n}A" for n in range(20))],
        ["1st", "2nd", "3rd"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
    ],
)
def test_codes_stay_codes(cells):
    column, _ = read(cells)
    assert column is None or column.is_category


@pytest.mark.parametrize(
    ("cells", "broken"),
    [
        (AMOUNTS.map(NUMBER_FORMATS["German"]), ["1 5.415,53 €", "12.5 €", "3,50 $", "oops"]),
        (DAYS.dt.strftime("%d/%m/%Y"), ["31/06/2022", "06/25/2022", "1/2/2022 25:00", "soon"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Cast 'x'")
def test_only_cells_that_break_the_reading_are_findings(cells, broken):
    cells = pd.concat([pd.Series(broken), *[cells] * 5], ignore_index=True)
    cells[100:200] = np.resize(["\\N", "n/a", " "], 100)
    frame = tables.noise(len(cells), 1).drop(columns="bad").assign(x=cells)
    found = frame.outliers.find()
    assert found.level[found.column == "x"].sort_index().tolist() == broken


def test_a_lost_digit_in_an_iso_date_is_no_other_format():
    assert strays_of(read([*DAYS.astype(str), "2023-1-11"])[0]) == ["2023-1-11"]
    assert strays_of(read([f"{day.year}-{day.month}-{day.day}" for day in DAYS])[0]) == []


def test_results_below_a_limit_are_no_findings():
    lead = np.random.default_rng(0).lognormal(0.5, 1, 600).round(2)
    frame = tables.noise(600, 1).drop(columns="bad")
    with pytest.warns(OutlierWarning, match="such as '<0.5'.* a limit|Left out 'x'"):
        assert frame.assign(x=np.where(lead < 0.5, "<0.5", lead.astype(str))).outliers.find().empty


@pytest.mark.parametrize(
    ("pattern", "stray"), [("%d/%m/%Y", "06/25/2023"), ("%Y-%m-%d", "2023-25-06")]
)
def test_a_date_that_only_reads_swapped_has_its_value(pattern, stray):
    field = read([*DAYS.dt.strftime(pattern), stray])[0].field
    value = with_day_and_month_swapped(field, stray)
    assert written(field, value) == dt.date(2023, 6, 25).strftime(pattern)
    assert with_day_and_month_swapped(field, stray.replace("25", "31")) is None


def test_converting_and_writing_lose_nothing():
    cells = pd.Series(["1,268", "953", "n/a", None], index=list("dcba"), name="pupils")
    field = read(cells)[0].field
    expected = pd.Series([1268, 953, None, None], cells.index, "Int64", "pupils")
    pd.testing.assert_series_equal(converted(cells, field), expected)
    assert converted(cells[:2], field).dtype == "int64"
    assert written(field, 1973.41) == "1,973.41"
    column, _ = read(DAYS.dt.strftime("%d.%m.%y"))
    assert written(column.field, column.values[0] + 60) == "03.01.2023 00:01:00"


@every_method
def test_every_method_answers_as_for_the_clean_columns(answer):
    clean = tables.shifted(80, 3).assign(c=lambda df: (df.c * 900).round(2), day=DAYS[::-1].array)
    text = clean.assign(c=clean.c.map(NUMBER_FORMATS["German"]), day=clean.day.dt.strftime("%x"))
    with pytest.warns(OutlierWarning, match=r"Cast 'c' \(numbers written.*'day' \(dates written"):
        assert_same(answer(text), answer(clean))


def test_day_first_dates_serve_as_the_time():
    frame = pd.DataFrame({"day": DAYS, "sales": np.arange(80.0) * 3.1 + np.resize([0, 1, -1], 80)})
    frame.loc[60, "sales"] = 20
    with pytest.warns(OutlierWarning, match="31.12.2024"):
        found = frame.assign(day=DAYS.dt.strftime("%d.%m.%Y")).outliers.find(time="day")
    assert found.reason[60] == frame.outliers.find(time="day").reason[60]
