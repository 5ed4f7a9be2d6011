"""A table saved as people save them gives the clean answer, or a message that names the column."""

import io

import numpy as np
import pandas as pd
import pytest
from answers import assert_same, every_method

from pandas_outlier import OutlierWarning


@pytest.fixture
def orders():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": rng.normal(1500, 120, 60).round(2),
            "weight": rng.normal(8, 1, 60).round(1),
            "city": rng.choice(["Zürich", "São Paulo"], 60),
            "day": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 90, 60), unit="D"),
            "bad": np.arange(60) < 3,
        }
    )
    frame.loc[:2, "amount"] = [9100.5, 9900.25, 12000.75]
    return frame


def through_csv(frame, saving, reading):
    file = io.BytesIO()
    frame.to_csv(file, index=False, **saving)
    return pd.read_csv(io.BytesIO(file.getvalue()), **reading)


@every_method
@pytest.mark.parametrize(
    ("saving", "reading"),
    [
        ({"encoding": "utf-8-sig", "lineterminator": "\r\n"}, {}),
        ({"sep": ";", "decimal": ",", "encoding": "cp1252"},) * 2,
        ({"sep": "\t", "encoding": "utf-16"},) * 2,
        ({"date_format": "%d/%m/%Y"}, {"dayfirst": True}),
        ({"quoting": 1}, {"dtype_backend": "numpy_nullable"}),
    ],
)
def test_csv_read_with_the_call_that_fits(orders, answer, saving, reading):
    assert_same(
        answer(through_csv(orders, saving, reading | {"parse_dates": ["day"]})), answer(orders)
    )


@every_method
def test_excel_with_a_title_and_an_empty_column(orders, answer):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        orders.to_excel(writer, index=False, startrow=2, startcol=1)
        writer.sheets["Sheet1"]["A1"] = "Orders, first quarter"
    with pytest.warns(OutlierWarning, match="Left out 'Unnamed: 0': constant or wholly missing"):
        assert_same(answer(pd.read_excel(file, header=2)), answer(orders))


@every_method
def test_csv_read_as_text_is_cast(orders, answer):
    frame = through_csv(orders, {}, {"dtype": str}).assign(bad=orders.bad)
    with pytest.warns(OutlierWarning, match="Cast 'amount', 'weight' from|Cast 'day' from"):
        assert_same(answer(frame), answer(orders))


@every_method
@pytest.mark.parametrize(
    ("column", "typed"),
    [
        ("amount", lambda c: c.map("{:,.2f}".format)),
        ("amount", lambda c: c.map("€ {:.2f}".format)),
        ("amount", lambda c: c.map("{:_.2f}".format).str.replace("_", " ")),
        ("weight", lambda c: c.map("{:.1f}%".format)),
        ("weight", lambda c: c.map("{:.1f}".format).str.replace(".", ",")),
        ("day", lambda c: c.dt.strftime("%d.%m.%Y")),
        ("day", lambda c: c.dt.strftime("%b %d, %Y")),
    ],
)
def test_what_pandas_left_as_text_is_read(orders, answer, column, typed):
    reading = {"parse_dates": ["day"] * (column != "day")}
    frame = through_csv(orders.assign(**{column: typed(orders[column])}), {}, reading)
    with pytest.warns(OutlierWarning, match=f"Cast '{column}' .* written like"):
        assert_same(answer(frame), answer(orders))


def test_a_totals_row_is_left_out_for_having_no_label(orders):
    text = orders.to_csv(index=False) + f"{orders.amount.sum()},,Total,,\n,,,,\n"
    with pytest.warns(OutlierWarning, match="Left out 2 of 62 rows: 'bad'"):
        found = pd.read_csv(io.StringIO(text), parse_dates=["day"]).outliers.explain("bad")
    pd.testing.assert_frame_equal(found, orders.outliers.explain("bad"))


def test_a_padded_header_is_suggested(orders):
    with pytest.raises(KeyError, match="Did you mean ' Bad '"):
        through_csv(orders.rename(columns={"bad": " Bad "}), {}, {}).outliers.explain("bad")
