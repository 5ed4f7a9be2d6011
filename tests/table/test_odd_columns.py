"""One odd column never stops a call."""

import datetime as dt
import io
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tables
from answers import assert_same, every_method

from pandas_outlier import OutlierWarning
from pandas_outlier._display import html

CLEAN = tables.shifted(80, 3)
# They start at 1, since 0 has a meaning among plain numbers that it loses with an offset.
STEPS = np.random.default_rng(0).integers(1, 21, 80)
DAYS = np.append(
    np.datetime64("2024-01-01", "us") + STEPS[1:] * np.timedelta64(1, "D"),
    np.datetime64("9999-12-31", "us"),
)
SECONDS = (DAYS - DAYS[0]) / np.timedelta64(1, "s")
TOKYO = dt.timezone(dt.timedelta(hours=9))


def arrow(values, kind):
    return pd.arrays.ArrowExtensionArray(pa.array(values, kind))


# Each with a plain column that must give the same answers.
READ = {
    "zoned times of day": (
        [dt.time(s, 30, tzinfo=dt.UTC) for s in STEPS],
        [dt.time(s, 30) for s in STEPS],
    ),
    "zoned far date": (pd.Series(DAYS).dt.tz_localize("UTC").dt.tz_convert(TOKYO), SECONDS),
    "zoned far objects": (
        pd.Series([d.replace(tzinfo=ZoneInfo("UTC")) for d in DAYS.tolist()], dtype=object),
        SECONDS,
    ),
    "far date as text": (DAYS.astype("M8[D]").astype(str), SECONDS),
    "far period": (
        pd.PeriodIndex([pd.Period(d, "D") for d in DAYS.astype("M8[D]").astype(str)]),
        SECONDS,
    ),
    "far duration": (pd.Series((DAYS - DAYS[0]).tolist(), dtype=object), SECONDS),
    "naive after zoned": (
        [
            f"2024-01-01 {s:02}:00" if row else f"2024-01-01 {s + 2:02}:00+02:00"
            for row, s in enumerate(STEPS)
        ],
        STEPS,
    ),
    "nanoseconds": (pd.to_timedelta(STEPS - 10, unit="ns"), STEPS),
    "large uint64": (STEPS.astype("uint64") + np.uint64(2**63), STEPS),
    "large arrow uint64": (arrow([2**63 + int(s) for s in STEPS], pa.uint64()), STEPS),
    "big-endian": (STEPS.astype(">f8"), STEPS),
    "float16": (STEPS.astype("float16"), STEPS),
    "fractions": ([Fraction(int(s), 3) for s in STEPS], STEPS),
    "string_view": (
        arrow([f"k{s % 3}" for s in STEPS], pa.string_view()),
        [f"k{s % 3}" for s in STEPS],
    ),
}


@every_method
@pytest.mark.parametrize("kind", READ)
@pytest.mark.filterwarnings("ignore:Filler", "ignore:Cast 'x'")
def test_it_is_read(answer, kind):
    odd, plain = READ[kind]
    assert_same(answer(CLEAN.assign(x=odd)), answer(CLEAN.assign(x=plain)))


@pytest.mark.parametrize("kind", READ)
@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_it_is_shown(kind):
    frame = pd.DataFrame({"x": READ[kind][0], "bad": np.arange(80) == 79})
    assert "x" in frame.outliers.describe_subspace("bad", max_contested=0.5).to_html()
    assert len(frame.outliers.explain("bad").reason) == 1


@every_method
def test_what_cannot_be_read_is_left_out_by_name(answer):
    with pytest.warns(OutlierWarning, match="Left out 'x' .*OverflowError.*could not be read"):
        found = answer(CLEAN.assign(x=pd.Series([10**400, *range(79)], dtype=object)))
    assert_same(found, answer(CLEAN))


@every_method
def test_big_endian_labels(answer):
    assert_same(answer(CLEAN.assign(bad=CLEAN.bad.to_numpy().astype(">i4"))), answer(CLEAN))


@every_method
def test_rounding_error_around_zero_is_zero(answer):
    with pytest.warns(OutlierWarning, match="Left out 'x': constant"):
        found = answer(CLEAN.assign(x=np.where(CLEAN.bad, 0.1 + 0.2 - 0.3, 0)))
    assert_same(found, answer(CLEAN))


def test_times_of_day_wrap_at_midnight():
    minutes = np.append(720, np.arange(-90, 91) % 1_440)
    frame = pd.DataFrame({"t": [dt.time(*divmod(m, 60)) for m in minutes]})
    assert frame.assign(cluster="night").outliers.score().idxmax() == 0
    known = frame.assign(bad=frame.index == 0)
    assert (
        "t is 12:00:00; normal rows have 22:30:00 to 01:30:00"
        in known.outliers.explain("bad").reason[0]
    )
    new = pd.DataFrame({"t": [dt.time(0, 5), dt.time(13), dt.time(14)]})
    assert known.outliers.describe_subspace("bad").match(new).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            pd.to_timedelta([900, *range(5, 35)], unit="ns"),
            "00:00:00.000000900; normal rows have 00:00:00.000000005",
        ),
        ([1207, *range(1700, 1760, 2)], "x is 1207; normal rows have 1700 to 1758"),
    ],
)
def test_nanoseconds_and_years_are_shown_as_such(values, expected):
    frame = pd.DataFrame({"x": values, "bad": np.arange(31) == 0})
    assert expected in frame.outliers.explain("bad", features="x").reason[0]


def test_a_title_above_the_header_is_named():
    frame = pd.read_csv(io.StringIO("March readings,,,\n" + CLEAN.to_csv(index=False)))
    with pytest.raises(KeyError, match="header may be on another row"):
        frame.outliers.explain("bad")


@pytest.mark.parametrize("kind", ["big-endian", "string_view"])
def test_a_report_has_rows_that_pandas_cannot_take(kind, monkeypatch):
    monkeypatch.setattr(html, "can_draw", lambda: False)
    odd, plain = (CLEAN.assign(x=held).outliers.report("bad").to_html() for held in READ[kind])
    assert odd == plain
