"""A report on flagged rows groups them into types."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from pandas_outlier._display import html


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(html, "can_draw", lambda: False)


def payments():
    """Four types of 12, 8, 5 and 3 rows, and two flagged rows that are ordinary."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(100, 10, (600, 4)), columns=["paid", "items", "age", "km"])
    frame["fare"] = 2 * frame.km + rng.normal(size=600)
    frame.loc[:11, ["paid", "items"]] += 150
    frame.loc[12:19, "paid"] -= 90
    frame.loc[20:24, "age"] = np.nan
    frame.loc[25:27, ["km", "fare"]] = [[88, 221], [89, 223], [90, 225]]
    frame.loc[28:29] = [[100, 101, 102, 100, 200], [101, 99, 98, 102, 204]]
    return frame.round(1).assign(bad=frame.index < 30).set_axis([f"r{i}" for i in range(600)])


def test_the_types_are_the_planted_ones_and_their_figures_can_be_recounted():
    frame = payments()
    report = frame.outliers.report("bad")
    types = json.loads(json.dumps(report.to_dict()))["types"]
    edges = [0, 12, 20, 25, 28, 30]
    assert [own["positions"] for own in types] == [[*r] for r in map(range, edges, edges[1:])]
    assert [own["text"] for own in types[2:3] + types[4:]] == [
        "age is missing.",
        "No clear reason.",
    ]
    assert re.fullmatch("(km and fare|fare and km) do not fit each other.", types[3]["text"])
    claims = []
    for own in types:
        assert own["example"]["position"] in own["positions"]
        assert f"- {own['rows']} rows: {own['text']}" in report.summary()
        assert f"row r{own['example']['position']}: {own['example']['reason']}" in report.summary()
        pattern = r"(\w+) is (\w+) \(median ([\d.]+), against ([\d.]+) in normal rows\)"
        for name, side, median, usual in re.findall(pattern, own["text"]):
            recounted = frame[name].iloc[own["positions"]].median(), frame[name][30:].median()
            assert (float(median), float(usual)) == pytest.approx(recounted, abs=0.051)
            claims.append((name, side))
    assert sorted(claims) == [("items", "high"), ("paid", "high"), ("paid", "low")]


def test_the_page_has_a_heat_map_in_which_text_stays_text_and_excluded_columns_are_absent():
    frame = payments().rename(columns={"paid": "<b>paid</b>"}, index={"r0": '"><i>'})
    frame["salary"] = np.where(frame.bad, 987_654, 1) + np.arange(600) % 7
    page = frame.outliers.report("bad", ignore="salary").to_html()
    heat_map = page[page.index('<table class="pdo-map">') :].partition("</table>")[0]
    assert (heat_map.count("<tr>"), heat_map.count("<tbody>")) == (31, 5)
    assert heat_map.count("pdo-high pdo-shade4") == 24
    assert heat_map.count("pdo-low pdo-shade4") + heat_map.count("pdo-low pdo-shade3") == 8
    assert "&lt;b&gt;paid" in heat_map
    assert not re.search("<b>paid|<i>|salary|987,?65", page)


def test_accepted_rows_have_no_type_and_nor_has_a_report_without_flags():
    frame = payments()
    issues = frame.outliers.report("bad").issues
    types = frame.outliers.report("bad", accept=issues[issues.column == "age"]).to_dict()["types"]
    assert not any("age" in own["text"].split() for own in types)
    assert sum(own["rows"] for own in types) < 30
    assert "types" not in frame.outliers.report(ignore="bad").to_dict()


def test_a_type_is_high_or_low_for_its_own_group():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": np.tile(["small", "small", "large"], 100)})
    frame["sales"] = rng.normal(np.where(frame.shop == "large", 1_000, 100), 5).round()
    frame.loc[[2, 5], "sales"] = [500, 520]
    report = frame.outliers.report(frame.index.isin([2, 5]), context="shop")
    assert report.to_dict()["types"][0]["text"] == "sales is low for its shop (median 510)."


def test_a_row_joins_the_type_of_its_own_leading_cell():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), columns=["a", "b"])
    frame.loc[:5] = [[9, 0], [10, 0], [11, 0], [12, 0], [9, 11], [0, 9]]
    types = frame.outliers.report(frame.index < 6).to_dict()["types"]
    assert [own["positions"] for own in types] == [[0, 1, 2, 3], [4, 5]]


def test_levels_that_are_a_little_rare_and_that_many_flagged_rows_share_make_a_type():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2_000, 10))).add_prefix("x")
    for name, level in (("job", "other"), ("marital", "widow")):
        frame[name] = rng.choice(["a", "b", level], 2_000, p=[0.5, 0.47, 0.03])
        frame.loc[:14, name] = level
    flags = frame.index < 25
    features = frame.outliers.explain(flags).features
    assert all("marital" in own for own in features[:15])
    first = frame.outliers.report(flags).to_dict()["types"][0]
    assert len(set(range(15)) & set(first["positions"])) >= 12  # A few break a relation by chance.
    assert all(words in first["text"] for words in ("job is other", "marital is widow"))
