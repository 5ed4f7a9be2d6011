"""Text is read as numbers or dates only where that loses no information."""

import datetime as dt
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_formatted_text import read, strays_of, values_of

from pandas_outlier import OutlierWarning, load
from pandas_outlier._persist.columns import read_field
from pandas_outlier._persist.node import Node

PRICES = [f"{cents / 100:.2f}" for cents in range(101, 1_300, 3)]
COUNTS = [str(count) for count in range(100, 500)]


def days(first, last, pattern):
    return pd.date_range(first, last, periods=200).strftime(pattern).tolist()


OWN_VALUES = {
    "bands": ["<=50K", ">50K"] * 20,
    "bands of money": ["<$500", ">$500"] * 20,
    "detection limit": [*PRICES, *["<1.01"] * 20],
    "top-coded age": [*map(str, range(18, 90)), *["90+"] * 4],
    "thousands among hundreds": [*COUNTS, *(f"{n}.5K" for n in range(1, 20))],
    "only thousands": [f"{price}k" for price in PRICES],
    "millions of dollars": [f"${price}m" for price in PRICES],
    "millions in words": [f"{price} million" for price in PRICES],
    "sections": [f"{chapter}.{n}" for chapter in range(1, 5) for n in range(1, 13)],
    "sections with a comma": [f"{chapter},{n}" for chapter in range(1, 5) for n in range(1, 13)],
    "one rare version": [*(f"3.{n}" for n in range(1, 10) for _ in range(50)), "3.10"],
    "diagnoses": [f"{n}.{end}" for n in range(250, 260) for end in ("0", "00", "01", "1", "10")],
    "padded codes": [f"{n:03}" for n in range(1, 300)],
    "one padded twin": [*COUNTS, "7", "007"],
    "long numbers": [*COUNTS, *(str(2**53 + n) for n in range(20))],
    "one long number": [*COUNTS, str(2**53 + 1)],
    "one padded postcode": [*(f"10{count}" for count in COUNTS), "01067"],
    "long grouped numbers": [f"{2**53 + n:,}" for n in range(20)],
    "long fractions": ["0.1", "0.10000000000000000001", "0.2"],
    "phones": [f"+4915112345{n}" for n in range(100, 200)],
    "grades": ["K", *map(str, range(1, 13))] * 9,
    "answers": [*COUNTS, *["refused", "not asked"] * 30],
    "states among dates": [*days("2020", "2024", "%Y-%m-%d"), *["open", "cancelled"] * 20],
    "words like months": [f"{word} {y}" for word in ("Market", "March") for y in range(2000, 2009)],
}


@pytest.mark.parametrize("name", OWN_VALUES)
def test_texts_that_differ_in_meaning_stay_categories(name):
    column, _ = read(OWN_VALUES[name])
    assert column.is_category
    assert [column.field.levels[code] for code in column.values] == OWN_VALUES[name]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*COUNTS, *(f"{price} kg" for price in PRICES[:100])], "units or formats differ"),
        ([*COUNTS[:100], *(f"{price} kg" for price in PRICES)], "units or formats differ"),
        ([*PRICES[:100], *(f"{count}%" for count in COUNTS)], "units or formats differ"),
        ([*COUNTS, *(f"{sign}{n}" for n in range(50) for sign in "$€")], "units or formats differ"),
        (days("1940", "1999", "%d/%m/%y"), "either century"),
        (days("1950", "1965", "%d-%b-%y"), "either century"),
        ([*days("1970", "1999", "%m/%d/%y"), "12/31/68"], "either century"),
        ([f"2024-01-01 10:00:00.000000{n}" for n in range(100, 120)], "less than a microsecond"),
    ],
)
def test_values_that_cannot_be_read_safely_are_left_out_with_the_cause(cells, cause):
    column, warning = read(cells)
    assert column is None
    assert cause in warning


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        (COUNTS, ["2.5K", "<5"]),
        ([f"${price}" for price in PRICES], ["$2.5K", "<$5", "€3"]),
        ([f"{price} kg" for price in PRICES], ["950", ">20 kg", "3 lb"]),
        ([f"{count}%" for count in COUNTS], [0.45]),
        ([str(n) for n in range(15)] * 9, ["#DIV/0!"] * 9),
    ],
)
def test_a_few_odd_cells_are_quoted_and_never_read_as_something_else(cells, odd):
    column, _ = read([*cells, *odd])
    assert strays_of(column) == list(map(str, odd))
    assert column.missing.sum() == len(odd)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5", "5.0", " 5", "+5", ".5", "0.5"], [5, 5, 5, 5, 0.5, 0.5]),
        (["$1.5", "$1.50", "1.50"], [1.5] * 3),
        (["1,000", "1000", "1e3", "7"], [1000, 1000, 1000, 7]),
        (["3 kg", "3.0kg", "4 kg", "0"], [3, 3, 4, 0]),
        (["0012.50", "0100.25"], [12.5, 100.25]),
        ([*PRICES, "1.1"], [*map(float, PRICES), 1.1]),
        (["31/12/69", "13/01/35"], [dt.datetime(1969, 12, 31), dt.datetime(2035, 1, 13)]),
    ],
)
def test_formatting_alone_does_not_stop_a_column_from_being_read(cells, expected):
    assert values_of(cells) == expected


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_only_a_file_of_version_3_still_reads_a_limit_as_its_number(tmp_path):
    stored = Path(__file__).parents[1] / "saved" / "format_3" / "rules.json"
    old = read_field(Node(json.loads(stored.read_bytes())["columns"][0], "column"))
    assert old.text_format.parse(">5,00 €") == 5
    frame = pd.DataFrame({"kg": [f"{price} kg" for price in PRICES]})
    frame.outliers.describe_rules(np.arange(len(frame)) > 300).save(tmp_path / "rules.json")
    new = pd.DataFrame({"kg": ["12 kg", "<12 kg", "12"]})
    assert load(tmp_path / "rules.json").match(new).tolist() == [True, False, False]


def test_long_cells_are_read():
    """With a pattern that takes quadratic time, these would take many minutes."""
    runs = [text * 20_000 for text in ("1", " ", "a", "1,")]
    for start in ("", "$1", "1.", "31 Dec", "31/12/2024", "2024-12-31 10:00:00."):
        cells = [f"{start}{run};" for run in runs]
        assert strays_of(read([*COUNTS, *cells])[0]) == cells
    assert read([f"31/12/2024 10:00:00.{runs[0]}"])[0].kind == "date"


@pytest.mark.parametrize("clock", [False, True])
def test_rules_match_durations_and_times_that_came_through_a_file(clock, tmp_path):
    spans = pd.Series(pd.to_timedelta(np.arange(-40, 160) * 1_234.5, "s"))
    values = (pd.Timestamp("2024") + spans).dt.time if clock else spans
    flags = values > (dt.time(20) if clock else pd.Timedelta("40h"))
    frame = pd.DataFrame({"wait": values, "other": np.resize([1.5, 2.5, 4], 200)})
    rules = frame.outliers.describe_rules(flags.to_numpy())
    rules.save(tmp_path / "rules.json")
    text = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    for model in (rules, load(tmp_path / "rules.json")):
        assert model.match(text).tolist() == flags.tolist()
    text.loc[flags.idxmax(), "wait"] = "soon"
    with pytest.warns(OutlierWarning) as caught:
        assert rules.match(text).sum() == flags.sum() - 1
    assert "(such as 'soon') to durations" in str(caught[0].message)


def test_a_negative_duration_as_python_writes_it():
    frame = pd.DataFrame({"wait": pd.to_timedelta(np.arange(-50, 50), "h")})
    rules = frame.outliers.describe_rules((frame.wait < pd.Timedelta("-30h")).to_numpy())
    text = frame.assign(wait=[str(span.to_pytimedelta()) for span in frame.wait])
    assert rules.match(text).equals(rules.match(frame))
