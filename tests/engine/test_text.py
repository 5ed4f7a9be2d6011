"""Misspellings, malformed codes and stray text."""

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import load

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.mark.parametrize(
    "slip",
    [
        str.upper,
        "{} ".format,
        lambda t: t[:2] + t[3:],
        lambda t: t[0] + t[2] + t[1] + t[3:],
        lambda t: t + ".",
    ],
)
def test_misspellings_are_found_and_mended_however_many(slip):
    right = tables.customers().drop(columns="postcode")
    frame = right.assign(town=right.town.mask(right.index < 200, right.town.map(slip)))
    report = frame.outliers.report()
    tables.assert_finds(frame.outliers.find(), range(200))
    assert set(frame.outliers.find().kind[list(range(200))]) == {"category"}
    assert set(report.cells.cause[list(range(200))]) == {"spelling"}
    pd.testing.assert_frame_equal(report.repair(fixes=report.fixes), right)


def test_a_lost_accent_is_another_spelling():
    frame = tables.customers()
    rows = frame.index[frame.town == "Málaga"][:40]
    frame.loc[rows, "town"] = "Malaga"
    reason = frame.outliers.find().reason[rows[0]]
    assert reason.startswith("town is 'Malaga', which looks like another spelling of 'Málaga';")


@pytest.mark.parametrize(
    ("common", "rare"),
    [("Gambia", "Zambia"), ("A320", "A319"), ("Type II", "Type I"), ("A", "A-"), ("1.5 l", "15 l")],
)
def test_near_levels_that_are_both_real_are_left_alone(common, rare):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"name": np.repeat([common, rare, "other"], [600, 30, 600])})
    frame["size"] = rng.normal(np.repeat([10, 14, 12], [600, 30, 600]), 1)
    assert "name" not in set(frame.outliers.find().column)


def test_names_and_prose_draw_no_alarms():
    rng = np.random.default_rng(0)
    names = [
        f"{a}{b}{c}"
        for a in ("Mar", "Lor", "Dan", "Kar")
        for b in "aeiou"
        for c in ("", "n", "na", "l", "s", "th")
    ]
    shares = 1 / np.arange(1, len(names) + 1) ** 1.2
    frame = tables.noise(2_000, 2).drop(columns="bad")
    frame["name"] = rng.choice(rng.permutation(names), 2_000, p=shares / shares.sum())
    frame["note"] = [" ".join(rng.choice(names, rng.integers(2, 9))) for _ in range(2_000)]
    assert not {"name", "note"} & set(frame.outliers.find().column)


def test_a_malformed_code_is_found_in_an_identifier():
    frame = tables.customers()
    frame.loc[:4, "account"] = ["ES-12345", "ES123456", "ES-12O456", "none", "es-123456"]
    report = frame.outliers.report()
    tables.assert_finds(frame.outliers.find(), range(5))
    assert "1,995 of 2,000 rows have the form of 'ES-0" in report.cells.reason[1]
    assert report.repair(fixes=report.fixes).account[:5].tolist() == [
        *frame.account[:4],
        "ES-123456",
    ]


@pytest.mark.parametrize(
    "codes", [[f"N{i}" for i in range(1_000, 10_020)], [f"${i * 0.53:,.2f}" for i in range(2_000)]]
)
def test_a_counter_may_gain_a_digit_and_an_amount_a_comma(codes):
    frame = tables.noise(len(codes), 1).drop(columns="bad").assign(code=codes)
    assert "code" not in set(frame.outliers.find().column)


@pytest.mark.parametrize("count", [1, 150])
def test_text_among_numbers_is_quoted(count):
    frame = tables.customers().astype({"owed": str})
    frame.loc[: count - 1, "owed"] += " GBP"
    frame.loc[1_500:1_600, "owed"] = "n/a"
    found = frame.outliers.find()
    tables.assert_finds(found, range(count))
    assert (found.kind[0], found.level[0]) == ("missing", frame.owed[0])
    assert found.reason[0].startswith(f"owed is '{frame.owed[0]}', which is no number;")


def test_a_saved_baseline_judges_text_and_laws_as_the_fitted_one_does(tmp_path):
    history, new = tables.customers(), tables.customers(50, seed=1).astype({"owed": object})
    new.loc[0, "town"] += "s"
    new.loc[1, "account"], new.loc[2, "account"], new.loc[3, "owed"] = (
        "ES 17",
        history.account[9],
        "4..2",
    )
    new.loc[4, "town"] = "Huelva" if new.town[4] != "Huelva" else "Granada"
    baseline = history.outliers.fit()
    baseline.save(tmp_path / "baseline.json", secret="a secret for this test")
    found = load(tmp_path / "baseline.json", secret="a secret for this test").find(new)
    pd.testing.assert_frame_equal(found, baseline.find(new))
    assert found.column.sort_index().tolist() == ["town", "account", "account", "owed", "town"]
    assert sorted(baseline.find(new.drop(columns="account")).index) == [0, 3, 4]


def test_huge_cells_are_compared_only_in_part():
    texts = ["a1" * 50_000, "b2" * 50_000, "a1" * 49_999 + "a2"]
    frame = (
        tables.noise(300, 1)
        .drop(columns="bad")
        .assign(text=np.repeat(np.array(texts, dtype=object), [150, 140, 10]))
    )
    assert "text" not in set(frame.outliers.find().column)


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        (["Engineer I", "Engineer II", "Manager"], "Engineer III"),
        (["Small", "Medium", "Large"], "XLarge"),
        (["Married, spouse present", "Widowed", "Single"], "Married, spouse absent"),
        (["TypeA", "Other", "Unknown"], "TypeB"),
        (["typical", "silent", "none seen"], "atypical"),
    ],
)
def test_another_word_is_no_misspelling(usual, rare):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1_000), "level": rng.choice(usual, 1_000)})
    frame.loc[:3, "level"] = rare
    assert "spelling" not in set(frame.outliers.report().cells.cause)
