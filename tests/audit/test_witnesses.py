"""A fix is likely only with a witness: evidence beyond the oddness of its cells."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
ROWS = 1_000


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def fixes_of(**columns):
    return pd.DataFrame(columns).outliers.report().fixes


def spoilt(values, count, slip):
    return np.concatenate([slip(values[:count]), values[count:]])


def test_a_systematic_error_is_likely_beside_a_column_that_predicts_it_and_not_alone(rng):
    litres = rng.uniform(20, 60, ROWS).round(1)
    kg = spoilt((0.2 * litres * rng.normal(1, 0.05, ROWS)).round(2), 30, lambda kg: 100 * kg)
    (line,) = fixes_of(kg=kg, litres=litres).itertuples()
    assert (line.key, line.cells, line.fix) == ("kg: divide by 100", 30, "divide by 100")
    assert line.witness == "the new value is predicted by litres"
    (line,) = fixes_of(kg=kg, litres=rng.permutation(litres)).itertuples()
    assert (line.key, line.likely) == ("kg: divide by 100", False)


@pytest.mark.parametrize(("last_digits", "is_likely"), [(0, True), (0.003, False)])
def test_the_digits_of_a_thousand_times_too_much(rng, last_digits, is_likely):
    kg = rng.uniform(4, 12, ROWS).round(2)
    assert (
        fixes_of(kg=spoilt(kg, 8, lambda kg: (1_000 * (kg + last_digits)).round())).likely.item()
        == is_likely
    )


def test_a_narrow_column_vouches_for_a_lone_point_but_a_price_list_does_not(rng):
    assert fixes_of(x=np.r_[135.6, rng.uniform(11, 14.8, ROWS).round(2)]).likely.item()
    assert not fixes_of(x=np.r_[129.9, rng.choice([11.99, 12.99, 13.49], ROWS)]).likely.any()


@pytest.mark.parametrize(
    ("code", "is_likely"), [(-999, True), (9_999, True), (-1, False), (0, False), (30_000, False)]
)
def test_only_a_filler_that_is_never_a_value_is_blanked(rng, code, is_likely):
    fixes = fixes_of(kg=spoilt(rng.normal(70, 8, ROWS).round(1), 20, lambda kg: 0 * kg + code))
    assert (fixes.cause.item(), fixes.likely.item()) == ("filler", is_likely)


def test_nines_among_prices_that_end_in_nine_are_a_price(rng):
    assert not fixes_of(price=np.r_[[999] * 9, rng.integers(5, 60, ROWS) - 0.01]).likely.any()


@pytest.mark.parametrize(
    ("typed", "is_likely"),
    [
        *((typed, True) for typed in ("Ireland ", "IRELAND", "Irelnd", "Irleand", "New-Zealand")),
        *(
            (typed, False)
            for typed in ("Iceland", "Irelan", "Irelands", "Ireland.", "NewZealand", "Irelland")
        ),
    ],
)
def test_a_typing_error_is_likely_and_another_letter_or_end_is_not(rng, typed, is_likely):
    lands = rng.choice(["Ireland", "Japan", "New Zealand"], ROWS)
    assert fixes_of(land=[typed] * 3 + [*lands]).likely.item() == is_likely


@pytest.mark.parametrize("rare", [">50K", "Premium+"])
def test_another_symbol_is_another_level(rng, rare):
    assert fixes_of(plan=[rare] * 3 + [*rng.choice(["<50K", "Premium", "Basic"], ROWS)]).empty


def test_no_typing_error_is_likely_in_a_long_list_of_names(rng):
    names = ["".join(rng.choice(list("bcdfgklmnprst"), 7)).title() for _ in range(150)]
    fixes = fixes_of(name=[names[0][:3] + names[0][4:], *np.repeat(names, 12)])
    assert (len(fixes), fixes.likely.any()) == (1, False)


def test_a_postcode_confirms_another_letter_in_a_word_but_not_in_a_code():
    frame = tables.customers().assign(tariff=lambda f: "al_rate_" + f.postcode.str[-1])
    rows = frame.index[frame.town == "Huelva"][:2]
    frame.loc[rows[0], "town"] = "Huelba"
    frame.loc[rows[1], "tariff"] = frame.tariff[rows[1]].replace("al", "ak")
    fixes = frame.outliers.report().fixes.set_index("column")
    assert fixes.witness["town"] == "the new value is predicted by postcode"
    assert not fixes.likely["tariff"]


def test_a_sign_and_a_total_are_only_suggested(rng):
    paid = rng.normal(50, 8, ROWS).round(2)
    parts = pd.DataFrame(rng.uniform(5, 60, (ROWS, 2)).round(1), columns=["a", "b"])
    parts.loc[:1] = [[30.0, 31], [28, 33]]
    total = spoilt(parts.sum(axis=1).round(1).to_numpy(), 2, lambda total: total + 70)
    frame = parts.assign(total=total, paid=spoilt(paid[::-1], 30, np.negative)[::-1], fee=paid / 10)
    report = frame.outliers.report()
    assert set(report.fixes.cause) == {"law", "sign"}
    assert not report.fixes.likely.any()
    with pytest.warns(
        OutlierWarning, match=r"left out 2 suggested fixes.*repair\(fixes="
    ) as caught:
        pd.testing.assert_frame_equal(report.repair(), frame)
    assert len(caught) == 1
    assert report.repair(fixes=report.fixes).paid.tolist() == paid.tolist()


def test_two_honest_populations_and_old_houses_are_left_alone(rng):
    size = rng.lognormal(3, 0.25, ROWS) * np.where(rng.random(ROWS) < 0.2, 10, 1)
    built = np.r_[rng.integers(1905, 1920, 30), rng.integers(2005, 2020, ROWS - 30)]
    assert not fixes_of(size=size.round(2), built=built).likely.any()


def test_numbers_that_are_nearly_equal_are_not_swapped_unasked(rng):
    least = rng.uniform(1, 20, ROWS).round(2)
    most = least + rng.exponential(2, ROWS).round(3)
    most[:4] = least[:4] - 0.004
    assert not fixes_of(least=least, most=most).likely.any()


def test_a_point_that_may_have_slipped_by_two_places_or_three_is_not_suggested(rng):
    wide = np.exp(rng.uniform(0, np.log(60), ROWS)).round(3)
    cells = pd.DataFrame({"x": spoilt(wide, 100, lambda x: x * 10**6)}).outliers.report().cells
    assert (cells.cause == "scale").sum() > 50
    right, is_suggested = wide[cells.position], cells.suggested.notna().to_numpy()
    assert not is_suggested[(right < 4) | (right > 15)].any()


def test_padding_is_taken_off_even_where_most_rows_have_it():
    frame = pd.DataFrame({"job": ["nurse"] * 500 + ["porter "] * 8 + ["porter"] * 2})
    assert set(frame.outliers.report().repair().job) == {"nurse", "porter"}


def test_no_fix_loses_digits(rng):
    cents = np.r_[197_341, rng.integers(150_000, 200_000, 9), rng.integers(1_500, 2_000, ROWS)]
    report = pd.DataFrame({"euro": cents}).outliers.report()
    assert report.repair(fixes=report.fixes).euro.tolist()[:10] == (cents[:10] / 100).tolist()
    prices = spoilt(np.r_[2.8, rng.normal(3, 0.3, ROWS).round(2)], 9, lambda price: price * 1_000)
    frame = pd.DataFrame({"price": [Decimal(f"{price:.2f}") for price in prices]})
    assert str(frame.outliers.report().repair(fixes="likely").price[0]) == "2.80"


@pytest.mark.parametrize("held", [lambda at: at, lambda at: at.map(pd.Timestamp.isoformat)])
def test_a_century_is_undone_on_the_local_clock(rng, held):
    days = pd.Series(pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 365, ROWS), "D"))
    typed = days.mask(days.index < 15, days - pd.DateOffset(years=100))
    zone = "Etc/GMT-2" if held(days).dtype.kind != "M" else "America/New_York"
    report = pd.DataFrame({"day": held(typed.dt.tz_localize(zone))}).outliers.report()
    mended = report.repair(fixes=report.fixes.query("cause == 'offset'")).day
    assert mended.tolist() == held(days.dt.tz_localize(zone)).tolist()


def test_day_and_month_are_swapped_back(rng):
    sent = pd.Series(pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 350, ROWS), "D"))
    came = sent + pd.to_timedelta(rng.integers(1, 6, ROWS), "D")
    rows = came.index[(came.dt.day <= 12) & (came.dt.day != came.dt.month)][:20]
    typed = came.dt.strftime("%d/%m/%Y")
    late = came.dt.day.argmax()
    typed = typed.mask(typed.index.isin([*rows, late]), came.dt.strftime("%m/%d/%Y"))
    report = pd.DataFrame({"sent": sent, "came": typed}).outliers.report()
    mended = report.repair(fixes=report.fixes).came
    assert mended[late] == came[late]
    assert (mended[rows] == came[rows]).sum() >= 17


@pytest.mark.parametrize(("factor", "is_likely"), [(1.609344, True), (1.65, False)])
def test_a_small_unit_must_fit_closely(rng, factor, is_likely):
    hours = rng.uniform(1, 9, ROWS).round(2)
    km = spoilt(80 * hours * rng.normal(1, 0.03, ROWS), 40, lambda km: km / factor).round(2)
    report = pd.DataFrame({"hours": hours, "km": km}).outliers.report()
    assert report.fixes.likely.any() == is_likely
    assert report.issues.key[0].endswith("by 1.609344")
    assert ("1.609344" in report.issues.text[0].partition(":")[0]) == is_likely


def test_a_small_unit_must_fit_rows_that_differ(rng):
    site = np.arange(ROWS) // 50
    share = (1.25**site * rng.normal(1, 0.01, ROWS)).round(3)
    sites = [f"site {number}" for number in site]
    in_one, in_many = share.copy(), share.copy()
    in_one[500:508] /= 1.609344
    in_many[::60] /= 1.609344
    assert fixes_of(site=sites, share=in_one.round(3)).likely.tolist() == [False]
    assert fixes_of(site=sites, share=in_many.round(3)).likely.tolist() == [True]


@pytest.mark.parametrize(("others", "is_likely"), [(30, False), (0, True)])
def test_a_value_that_many_rows_have_may_be_right_and_its_partner_wrong(rng, others, is_likely):
    is_guessed = np.arange(ROWS) >= 700
    years = np.where(is_guessed, 9.94, rng.integers(2, 19, ROWS))
    years[:others] = years[-1] = 1
    assert fixes_of(years=years, is_guessed=is_guessed).likely.item() == is_likely


def test_degrees_that_fit_closely_are_converted(rng):
    outside = rng.uniform(35, 95, ROWS).round(1)
    shed = spoilt(outside + rng.normal(0, 1, ROWS), 30, lambda degrees: (degrees - 32) / 1.8)
    assert fixes_of(outside=outside, shed=shed.round(1)).likely.any()


def test_ages_near_zero_are_not_taken_for_degrees_celsius(rng):
    is_adult = np.arange(ROWS) < 700
    age = np.where(is_adult, rng.normal(34, 7, ROWS), rng.uniform(0, 2, ROWS))
    age[:25] = rng.uniform(0, 2, 25)
    fixes = fixes_of(ward=np.where(is_adult, "adults", "children"), age=age.round(1))
    assert fixes.set_index("key").likely.to_dict() == {"age: convert to degrees Fahrenheit": False}
