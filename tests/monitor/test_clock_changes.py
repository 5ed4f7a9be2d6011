"""A regular series in local time has no gap and no repeat where the clock changes."""

import numpy as np
import pandas as pd
import pytest
from test_feeds import findings, unfitted

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")

# The two days of 2017 on which each zone's clocks changed.
CHANGES = {
    "America/Sao_Paulo": ("2017-02-18", "2017-10-15"),
    "America/Santiago": ("2017-05-13", "2017-08-13"),
    "America/Havana": ("2017-03-12", "2017-11-05"),
    "Asia/Beirut": ("2017-03-26", "2017-10-28"),
    "Asia/Tehran": ("2017-03-22", "2017-09-21"),
    "Australia/Lord_Howe": ("2017-04-02", "2017-10-01"),
    "Europe/London": ("2017-03-26", "2017-10-29"),
}


def readings(at):
    return pd.DataFrame({"at": at, "kw": np.random.default_rng(0).normal(300, 9, len(at))})


def elapsed(zone, step):
    return pd.date_range("2017-01-01", "2017-12-01", freq=step, tz=zone)


def on_the_clock(zone, step):
    """Return even steps of the local clock. A skipped time moves on, and a repeated one is lost."""
    wall = pd.date_range("2017-01-01", "2017-12-01", freq=step)
    return wall.tz_localize(zone, ambiguous=np.ones(len(wall), bool), nonexistent="shift_forward")


def irregularities(at):
    """Return what is said of the year's moments, when the first days serve as the history."""
    frame = readings(at)
    found = findings(unfitted(frame[:5], time="at"), frame[5:])
    return [words for words, own in found.items() if own.key == "moments"]


@pytest.mark.parametrize("zone", CHANGES)
@pytest.mark.parametrize("is_naive", [False, True])
def test_a_year_of_local_times_is_regular_until_a_moment_is_lost(zone, is_naive):
    step = "30min" if zone == "Australia/Lord_Howe" else "h"
    at = elapsed(zone, step).tz_localize(None) if is_naive else elapsed(zone, step)
    assert irregularities(at) == []
    (words,) = irregularities(at.delete(4_000))
    assert f"lacks 1 time point: {at[4_000]:%Y-%m-%d %H:%M}" in words


@pytest.mark.parametrize("zone", ["America/Havana", "Europe/London"])
@pytest.mark.parametrize("step", ["15min", "h", "2h", "6h", "D"])
def test_steps_of_the_local_clock_are_regular(zone, step):
    at = on_the_clock(zone, step)
    assert irregularities(at) == irregularities(at.tz_localize(None)) == []
    assert len(irregularities(at.delete(len(at) // 2).tz_localize(None))) == 1


def test_local_midnights_that_were_converted_to_utc_are_regular():
    at = on_the_clock("Europe/London", "D").tz_convert("UTC")
    assert irregularities(at) == []
    assert "lacks 1 time point: 2017-07-20" in irregularities(at.delete(200))[0]


def test_hours_that_are_stamped_with_their_end_are_regular():
    at = elapsed("America/Santiago", "h").tz_localize(None) + pd.Timedelta(hours=1)
    assert irregularities(at) == []


def test_an_outage_in_the_night_of_a_change_is_still_a_gap():
    at = pd.date_range("2017-03-01", "2017-04-30", freq="h")
    assert irregularities(at[(at < "2017-03-26 00:00") | (at > "2017-03-26 04:00")])
    utc = at.tz_localize("UTC")
    assert irregularities(utc[at != "2017-03-26 02:00"])


@pytest.mark.parametrize("zone", ["America/Sao_Paulo", "Asia/Beirut"])
@pytest.mark.parametrize("is_naive", [False, True])
def test_the_day_of_a_change_passes_in_a_report_and_against_a_baseline(zone, is_naive):
    at = elapsed(zone, "h")
    wall = at.tz_localize(None)
    frame = readings(wall if is_naive else at)
    for day in pd.to_datetime(CHANGES[zone]):
        ago = (day - wall.normalize()).days
        baseline = unfitted(frame[(ago > 0) & (ago < 30)], time="at")
        assert not findings(baseline, frame[ago == 0])
        issues = frame[abs(ago) < 9].outliers.report(time="at").issues
        assert not issues.cause.isin(["gap", "repeat"]).any()


def meters(step):
    at = pd.date_range("2024-10-06", "2024-11-04", freq=step, tz="Europe/London")
    return readings(at.repeat(10)).assign(meter=np.tile(list("abcdefghij"), len(at)))


@pytest.mark.parametrize("step", ["15min", "h"])
def test_an_hourly_job_with_a_time_zone_passes_every_hour_of_the_longest_night(step):
    frame = meters(step)
    hours = frame["at"].dt.tz_convert("UTC").dt.floor("h")
    baseline = unfitted(frame[frame["at"] < "2024-10-27"], time="at", context="meter")
    for hour in pd.date_range("2024-10-26 23:00", periods=4, freq="h", tz="UTC"):
        assert not findings(baseline, frame[hours == hour])


@pytest.mark.parametrize("step", ["15min", "h"])
def test_an_hour_that_was_read_twice_is_found_when_another_country_changes_its_clocks(step):
    frame = meters(step).assign(at=lambda frame: frame["at"].dt.tz_localize(None))
    baseline = unfitted(frame[frame["at"] < "2024-11-03"], time="at", context="meter")
    # This hour came twice in New York, but not in London.
    hour = frame[frame["at"].dt.floor("h") == "2024-11-03 01:00"]
    assert not findings(baseline, hour)
    twice = pd.concat([hour, hour.assign(kw=hour.kw + 0.01)])
    assert [own.key for own in findings(baseline, twice).values()] == ["many rows"]
