"""A file that was read with the wrong separator, or with a title above its header."""

import io

import numpy as np
import pandas as pd
import pytest
import tables
from answers import every_method

from pandas_outlier import OutlierWarning
from pandas_outlier._table.misread import misread_message

AMOUNTS = np.random.default_rng(0).normal(500, 2_000, 80).round(2)
DAYS = pd.date_range("2023-01-03", periods=80)
SHEET = pd.DataFrame({"shop": np.resize(["north", "south"], 80), "day": DAYS, "paid": AMOUNTS})


@pytest.mark.parametrize(
    ("text", "reading", "mend"),
    [
        (SHEET.to_csv(sep=";", decimal=",", index=False), {}, {"sep": ";"}),
        (SHEET.to_csv(sep="\t", index=False), {}, {"sep": "\t"}),
        (SHEET.to_csv(sep="|"), {}, {"sep": "|"}),
        (SHEET.to_csv(index=False), {"sep": ";"}, {"sep": ","}),
        ("Sales\n" + SHEET.to_csv(index=False), {}, {"header": 1}),
        ("Exported,today\n" + SHEET.to_csv(index=False), {}, {"header": 1}),
        ("Sales,,\nBy,us,\n,,\n" + SHEET.to_csv(index=False), {}, {"header": 3}),
        ("Sales,\n" + SHEET[["shop", "paid"]].to_csv(index=False), {}, {"header": 1}),
    ],
    ids=range(8),
)
def test_a_misread_file_is_named_with_the_keyword_that_mends_it(text, reading, mend):
    frame, ((keyword, value),) = pd.read_csv(io.StringIO(text), **reading), mend.items()
    assert f"pass {keyword}={value!r} " in misread_message(frame)
    assert "paid" in (mended := pd.read_csv(io.StringIO(text), **mend))
    assert misread_message(mended) is None


@every_method
@pytest.mark.filterwarnings("ignore:Cast ")
def test_every_method_warns_of_a_title(answer):
    text = "Readings,,\n" + tables.shifted(80, 3).drop(columns="bad").to_csv(index=False)
    frame = pd.read_csv(io.StringIO(text)).assign(bad=np.arange(81) % 20 == 1)
    with pytest.warns(OutlierWarning, match="header may be on another row"):
        answer(frame)


@pytest.mark.parametrize(
    "frame",
    [
        SHEET.assign(**{"last, first": "Doe, Jo"}),
        SHEET[["paid"]].rename(columns={"paid": "paid, net"}),
        pd.read_csv(io.StringIO(SHEET.to_csv()), dtype=str),
        pd.DataFrame({"x": ["unknown", "1", "2"], "y": ["a", "b", "c"]}),
        SHEET.astype(str).set_axis([f"row {i}" for i in range(80)]),
    ],
)
def test_a_file_that_was_read_well_has_no_such_message(frame):
    assert misread_message(frame) is None
