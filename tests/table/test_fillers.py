import numpy as np
import pandas as pd
import pytest
import tables
from answers import every_method, explain

from pandas_outlier import OutlierWarning

RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(0, 900, 300), unit="D"))


def with_column(values, filler=None, rows=0):
    frame = tables.shifted(300, 3).assign(x=values)
    if rows:
        frame.loc[100 : 99 + rows, "x"] = filler
    return frame


@every_method
def test_a_filler_is_named_with_its_count_and_the_fix(answer):
    with pytest.warns(OutlierWarning, match="'x' is -999 in 30 of 300 rows.*df.replace"):
        answer(with_column(RNG.normal(size=300), -999, 30))


@pytest.mark.parametrize(
    ("values", "filler", "rows", "shown"),
    [
        (RNG.lognormal(5, 1, 300).round(), -200, 40, "-200"),
        (RNG.normal(50, 9, 300).round(), 9999, 1, "9999"),
        (RNG.normal(50, 9, 300).round(), 455, 12, "455"),
        (RNG.normal(50, 9, 300).round(), -999, 190, "-999"),
        (RNG.integers(1, 6, 300), 99, 6, "99"),
        (RNG.normal(120, 9, 300).round(), 0, 9, "0"),
        (RNG.normal(size=300).astype("float32"), np.float32(-999.9), 2, "-999.9"),
        (DAYS, pd.Timestamp("1900-01-01"), 1, "1900-01-01"),
        (DAYS.dt.tz_localize("Asia/Tokyo"), pd.Timestamp("1970", tz="Asia/Tokyo"), 5, "1970-01-01"),
    ],
)
def test_fillers_of_every_kind(values, filler, rows, shown):
    with pytest.warns(OutlierWarning, match=f"'x' is {shown} in {rows} of"):
        explain(with_column(values, filler, rows))


def test_two_codes_side_by_side():
    frame = with_column(RNG.normal(size=300), -999, 9)
    frame.loc[200:204, "x"] = -998
    with pytest.warns(OutlierWarning, match="-999 in 9 of 300 rows, 'x' is -998 in 5"):
        explain(frame)


@pytest.mark.parametrize(
    "values",
    [
        RNG.normal(100, 5, 300).round() * (RNG.random(300) < 0.4),
        RNG.lognormal(3, 2, 300).round() * (RNG.random(300) < 0.1),
        RNG.choice([5, 10, 500], 300),
        RNG.integers(0, 100, 300),
        RNG.integers(-1, 2, 300),
        RNG.normal(80, 20, 300).clip(0, 100).round(),
    ],
)
def test_honest_values_draw_no_warning(values, recwarn):
    explain(with_column(values))
    assert not recwarn.list
