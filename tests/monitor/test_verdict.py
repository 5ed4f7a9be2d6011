"""A baseline's verdict, its mismatches, its summary, and what it keeps of identifiers."""

import base64
import json

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import load
from pandas_outlier._monitor import baseline as baselines

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def people(rows, seed, wrong=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"shop": rng.choice(list("ABC"), rows), "kg": rng.normal(70, 9, rows)})
    frame["cm"] = rng.normal(170, 9, rows)
    frame.loc[rng.choice(rows, wrong, replace=False), "cm"] /= 100
    return frame


@pytest.fixture(scope="module")
def clean():
    return people(3_000, 0).assign(note="x").outliers.fit(ignore="note")


@pytest.mark.parametrize(("wrong", "verdict"), [(0, "pass"), (2, "warn"), (12, "fail")])
def test_a_clean_feed_fails_when_many_rows_look_wrong(clean, wrong, verdict):
    report = clean.report(people(400, 1, wrong))
    assert report.verdict == verdict
    assert not report.issues.cause.isin(["share", "shift"]).any()
    assert report.summary().splitlines()[-1].startswith(f"Verdict: {verdict}.")
    assert clean.report(people(400, 1, wrong), accept=report.issues).verdict == "pass"


def test_a_feed_that_always_has_errors_only_warns_and_its_file_knows(tmp_path, monkeypatch):
    people(3_000, 0, wrong=90).outliers.fit().save(tmp_path / "baseline.json")
    monkeypatch.setattr(baselines, "held_out_flags", None)
    dirty = load(tmp_path / "baseline.json")
    report = dirty.report(people(400, 1, 12))
    assert (report.verdict, len(report.cells)) == ("warn", 12)
    assert "than in held-out rows of the history, where 3" in report.summary()
    assert dirty.report(people(400, 1, 60)).verdict == "fail"


def test_one_broken_check_fails(clean):
    batch = people(400, 1)
    assert clean.report(batch, checks=[f"kg < {batch.kg.max()}"]).verdict == "fail"


@pytest.mark.parametrize(
    ("spoil", "key"),
    [
        (lambda f: f.drop(columns="kg"), "kg: absent column"),
        (lambda f: f.assign(kg="heavy"), "kg: unreadable column"),
        (lambda f: f.assign(age=3), "age: new column"),
    ],
)
def test_a_mismatch_can_be_an_issue_and_the_rest_is_judged(clean, spoil, key):
    batch = spoil(people(400, 1, wrong=1).assign(note="y"))
    report = clean.report(batch, on_mismatch="report")
    first = report.issues.iloc[0]
    assert (first.key, first.cause, first.severity) == (key, "schema", "error")
    assert report.verdict == "fail"
    assert not report.issues.cause.isin(["share", "shift"]).any()
    assert report.cells.column.tolist() == ["cm"]
    assert first.text in report.summary()
    assert clean.report(batch, on_mismatch="report", accept=report.issues[:1]).verdict == "warn"


def test_mismatches_of_keys_and_of_all_columns(clean):
    sales = tables.daily_sales(300)
    baseline = sales.outliers.fit(context="shop", time="day")
    report = baseline.report(sales[["sales"]], on_mismatch="report")
    assert report.issues.key.tolist() == ["shop: absent column", "day: absent column"]
    assert report.verdict == "fail"
    report = clean.report(pd.DataFrame({"shop;kg;cm": ["A;70;170"]}), on_mismatch="report")
    assert report.issues.cause.tolist().count("schema") == 4
    with pytest.raises(ValueError, match="on_mismatch"):
        clean.report(sales, on_mismatch="ignore")


def staff(rows, seed):
    rng = np.random.default_rng(seed)
    parts = rng.integers([100, 10, 1_000], [999, 99, 9_999], (rows, 3))
    frame = pd.DataFrame({"ssn": [f"{a}-{b}-{c}" for a, b, c in parts]})
    frame["badge"] = 700_000 + 1_000 * seed + np.arange(rows)
    frame["card"] = 2**60 + frame.badge
    return frame.assign(salary=rng.normal(5e4, 5e3, rows).round())


def test_a_file_holds_no_identifier_and_still_knows_them(tmp_path):
    history, path = staff(500, 0), tmp_path / "baseline.json"
    fitted = history.outliers.fit()
    fitted.save(path, secret="s")
    text = path.read_text()
    assert not any(str(value) in text for value in [*history.ssn, *history.badge, *history.card])
    numbers = next(code for code in json.loads(text)["codes"] if code["label"] == "badge")
    assert not np.frombuffer(base64.b64decode(numbers["values"])).any()
    new = staff(50, 1)
    new.loc[1, "ssn"], new.loc[2, "ssn"] = history.ssn[7], "12-345"
    new.loc[3, "badge"], new.loc[4, "card"] = history.badge[8], history.card[9]
    found = load(path, secret="s").find(new).sort_index()
    assert found.column.to_dict() == {1: "ssn", 2: "ssn", 3: "badge", 4: "card"}
    assert found.reason[1].startswith(f"ssn is {history.ssn[7]}, as in 1 other row")
    assert found.reason[2].endswith("have the form of '999-99-9999'.")
    pd.testing.assert_frame_equal(fitted.find(new).sort_index(), found)
    load(path, secret="s").save(again := tmp_path / "again.json", secret="s")
    assert again.read_text() == text


def test_the_summary_gives_the_laws_and_what_a_file_holds():
    frame = tables.orders(500).assign(key=[f"K-{row:05}" for row in range(500)])
    lines = frame.outliers.fit().summary().splitlines()
    for law in ("ordered <= shipped", "key is unique", "key has the form of 'A-99999'"):
        assert f"- {law}, in 500 of 500 rows." in lines
    assert "- total is quantity * unit price, in 500 of 500 rows." in lines
    assert any(line.startswith("- For key, only each value's form") for line in lines)


def test_signs_forms_and_capitals_that_the_history_has_are_no_errors():
    def lines(rows, seed):
        rng = np.random.default_rng(seed)
        is_refund = rng.random(rows) < 0.02
        numbers = (500_000 + 10_000 * seed + np.arange(rows) // 5).astype(str)
        frame = pd.DataFrame({"invoice": np.where(is_refund, "C", "").astype(object) + numbers})
        frame["paid"] = rng.normal(40, 6, rows).round(2) * np.where(is_refund, -1, 1)
        return frame.assign(town=rng.choice(["Leeds", "York", "YORK"], rows, p=[0.5, 0.49, 0.01]))

    baseline, new = lines(4_000, 0).outliers.fit(), lines(400, 1)
    assert baseline.report(new).verdict == "pass"
    new.loc[0, "paid"], new.loc[1, "town"], new.loc[2, "invoice"] = -40_000, "LEEDS", "51-000"
    assert sorted(baseline.find(new).index) == [0, 1, 2]
    assert len(baseline.find(new, top=5)) == 5


def test_a_few_free_articles_are_no_level_for_their_neighbors():
    rng, at = np.random.default_rng(0), pd.date_range("2025", periods=3_300, freq="10min")
    level = np.exp(np.sin(np.arange(len(at)) / 100) + rng.normal(0, 0.1, len(at)))
    frame = pd.DataFrame({"at": at, "price": (5 * level).round(2)})
    frame.loc[[*range(3_100, 3_110), *range(3_140, 3_150), *range(500, 510)], "price"] = 0
    found = frame[:3_000].outliers.fit(time="at").find(frame[3_000:])
    assert (frame.price[found.index] == 0).all()


def test_a_label_that_is_nan_is_found_after_loading(tmp_path):
    frame = people(200, 0).set_axis(["shop", "kg", np.nan], axis=1)
    frame.outliers.fit().save(tmp_path / "baseline.json")
    assert (
        load(tmp_path / "baseline.json").report(frame[:50], on_mismatch="report").verdict == "pass"
    )


def test_a_frame_of_another_library_is_told_how_to_convert(clean):
    foreign = type("DataFrame", (), {"__module__": "polars.frame", "to_pandas": None})()
    with pytest.raises(TypeError, match=r"from polars: convert it with \.to_pandas\(\)"):
        clean.report(foreign)


def test_a_word_among_numbers_that_the_history_has_is_no_error(tmp_path):
    history, new = (people(rows, rows).astype({"kg": str}) for rows in (500, 50))
    history.loc[:9, "kg"], new.loc[0, "kg"], new.loc[1, "kg"] = "T", "T", "7O.5"
    history.outliers.fit().save(tmp_path / "baseline.json")
    for baseline in (history.outliers.fit(), load(tmp_path / "baseline.json")):
        assert baseline.find(new).reason.to_dict() == {
            1: "kg is '7O.5', which is no number; 490 of 500 cells are numbers."
        }


@pytest.mark.parametrize(("retyped", "rows"), [(2, [0]), (6, [])])
def test_other_capitals_are_no_error_in_a_column_where_many_levels_have_them(retyped, rows):
    towns = ["Leeds", "York", "Bath", "Hull", "Derby", "Exeter", "Oxford"]
    history, new = (people(size, size).assign(town=np.resize(towns, size)) for size in (700, 49))
    history.loc[1:retyped, "town"], new.loc[0, "town"] = history.town.str.upper(), "LEEDS"
    assert history.outliers.fit().find(new).index.tolist() == rows


def test_a_shift_says_which_values_it_did_not_count():
    rng = np.random.default_rng(0)
    tips = pd.DataFrame({"tip": rng.lognormal(1, 0.3, 3_400).round(2) * (rng.random(3_400) < 0.6)})
    issues = tips[:3_000].outliers.fit().report(2 * tips[3_000:]).issues
    text = issues.text[issues.cause == "shift"].item()
    assert f"in the {tips.tip[3_000:].gt(0).sum()} rows" in text
    assert text.endswith("Rows with 0 are not counted.")


def test_missing_values_do_not_make_a_wrong_sign_a_known_format():
    rng = np.random.default_rng(0)
    kind = pd.Series(rng.choice(["debit", "credit", "note"], 2_200, p=[0.3, 0.1, 0.6]))
    amount = rng.normal(100, 8, 2_200).round(2) * kind.map({"debit": -1, "credit": 1})
    frame, wrong = pd.DataFrame({"kind": kind, "amount": amount}), kind[kind == "credit"].index[-1]
    frame.loc[wrong, "amount"] = -100
    report = frame[:2_000].outliers.fit().report(frame[2_000:])
    assert report.issues.cause.tolist() == ["sign"]
    assert f"row {wrong}, where amount is -100" in report.issues.text.item()
