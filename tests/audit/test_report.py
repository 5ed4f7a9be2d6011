"""`report`: its tables, its page and its workbook."""

import datetime as dt
import re
import sys
from decimal import Decimal
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning
from pandas_outlier._audit.views import page as report_page
from pandas_outlier._display import html


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.marked = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        (self.marked if self.get_starttag_text() == "<mark>" else self.texts).append(data)


@pytest.fixture
def without_pictures(monkeypatch):
    monkeypatch.setattr(html, "can_draw", lambda: False)


@pytest.fixture(scope="module")
def spoiled():
    frame = tables.orders(20_000).rename(index="order {}".format)
    frame.iloc[:6, frame.columns.get_loc("weight")] = -5
    frame.iloc[6:10, frame.columns.get_loc("total")] *= 3
    frame.iloc[10:12, frame.columns.get_loc("city")] = ["Lisbom", "Bregen"]
    frame.iloc[10:12, frame.columns.get_loc("country")] = ["PT", "NO"]
    frame.iloc[12, frame.columns.get_loc("quantity")] = np.nan
    return frame


@pytest.fixture(scope="module")
def report(spoiled):
    return spoiled.outliers.report(title="Orders", top=13)


def test_like_reasons_are_rolled_up(report):
    assert sorted(report.issues.positions)[:2] == [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]
    assert sorted(report.issues.positions.sum()) == list(range(13))


def test_cells_join_to_issues_and_carry_their_reasons(spoiled):
    report = spoiled.outliers.report(top=13, checks={"light": "weight > 0"})
    joined = report.cells.merge(report.issues[["key", "positions"]], validate="many_to_one")
    assert len(joined) == len(report.cells) == 13
    assert all(line.position in line.positions for line in joined.itertuples())
    totals = report.cells[report.cells.column == "total"]
    found = spoiled.outliers.find(top=13).loc[totals.index]
    assert totals.reason.tolist() == found.reason.tolist()
    assert totals.expected.tolist() == pytest.approx(list(totals.found / 3), rel=0.01)


def test_the_summary_is_a_few_lines(report):
    lines = report.summary().splitlines()
    assert lines[:2] == ["Orders", "13 of 20,000 rows look wrong."]
    assert [line.removeprefix("- ").removeprefix("Error: ") for line in lines[2:-2]] == [
        *report.issues.text
    ]
    assert "weight is -5: 6 rows, such as row order 0, where weight is -5," in report.summary()
    assert len(lines) < 12


def test_the_page_has_pictures_and_marks_each_suspect(report, tmp_path):
    text = report.to_html(tmp_path / "report.html")
    page = Page(text)
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == text
    assert page.tags.count("img") == (~report.issues.cause.isin(["law", "spelling"])).sum() > 0
    assert len(page.marked) == 13
    assert {"-5", "Lisbom", "missing"} <= set(page.marked)
    assert set(report.cells.reason) <= set(page.texts)
    assert not re.search(r'(src|href)="(?!data:|#)', text)
    assert not re.search("k_outlier|(?<!-)radius|subspace|standard dev", " ".join(page.texts))


@pytest.mark.parametrize("title", [None, "Orders"])
@pytest.mark.parametrize(("verdict", "value"), [("pass", 0), ("warn", 57), ("fail", -1_000)])
def test_the_heading_has_the_verdict(title, verdict, value, without_pictures):
    frame = tables.noise(300).drop(columns="bad")
    frame.loc[7, "a"] = value
    report = frame.outliers.report(title=title, checks={"limit": "a > -100"})
    page = report.to_html()
    assert report.verdict == verdict
    for tag in ("h1", "title"):
        heading = "".join(Page(re.search(f"<{tag}.*</{tag}>", page)[0]).texts)
        assert heading.startswith(f"Verdict: {verdict}")
        assert heading.endswith(title or report.summary().splitlines()[0])


def test_the_evidence_comes_before_the_fixes(report):
    page = report.to_html()
    places = [page.index("<h2>Issues"), page.rindex("<mark>"), page.index("<h2>Suggested fixes")]
    assert places == sorted(places)


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_the_page_gives_its_reader_no_python(spoiled, without_pictures):
    frame = spoiled[:2_000].assign(tags=[[1]] * 2_000, price=lambda df: df.weight.map("${}".format))
    misread = pd.DataFrame({"a;b": ["1;x", "2;y"] * 50})
    baseline = tables.orders(500).outliers.fit()
    changed = baseline.report(frame[:50].assign(weight="heavy"), on_mismatch="report")
    for report in (frame.outliers.report(), misread.outliers.report(), changed):
        words = " ".join(Page(report.to_html().rpartition("</style>")[2]).texts)
        assert not re.search(r"\w\(|\w\w=|Convert |Flatten ", words)
    assert "wrong separator" in misread.outliers.report().to_html()


@pytest.mark.filterwarnings("ignore:Cast")
def test_columns_that_are_held_as_text_share_one_line_of_the_page():
    page = tables.noise(100, 3).drop(columns="bad").astype(str).outliers.report().to_html()
    assert page.count('class="pdo-tidy"') == 1
    assert "3 columns are held as text (a, b, c)" in page
    assert "Suggested fixes" not in page


def test_the_workbook_colors_each_suspect_beside_its_sentence(spoiled, report, tmp_path):
    report.to_excel(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    header, *lines = book["Rows"].iter_rows()
    for line in lines:
        reason = report.cells.loc[line[0].value]
        colored = [name.value for name, c in zip(header, line, strict=True) if c.fill.fill_type]
        assert (colored, line[2].value) == ([reason.column], reason.reason)
    rows = pd.read_excel(tmp_path / "report.xlsx", index_col=0).rename_axis(None)
    pd.testing.assert_frame_equal(rows[spoiled.columns], spoiled.loc[rows.index], check_dtype=False)
    assert book.sheetnames == ["Rows", "Issues", "Cells", "Fixes", "Columns"]
    assert report.cells.key[rows.index].unique().tolist() == report.issues.key.tolist()


def test_with_labels_it_explains_every_flagged_row_and_gives_good_rules(without_pictures):
    frame = tables.orders(1_500)
    frame["bad"] = (frame.city == "Graz") & (frame.quantity > 25)
    report = frame.outliers.report("bad")
    reasons = frame.outliers.explain("bad", layout="long")
    assert set(reasons.reason) <= set(Page(report.to_html()).texts)
    assert report.summary().startswith(f"{frame.bad.sum()} of 1,500 rows are flagged")
    assert f"- {frame.outliers.describe_rules('bad').rules[0]}" in report.summary()
    assert "What the flagged rows share" in report.to_html()


def test_random_labels_get_no_rules_and_no_marks(without_pictures):
    report = tables.noise(400, outliers=20, seed=1).outliers.report("bad")
    page = Page(report.to_html())
    assert "No clear reason" in map(str.strip, page.texts)
    assert "What the flagged rows share" not in page.texts
    assert len(page.marked) == len(report.cells) < 3


def test_a_pattern_over_time():
    sales = tables.daily_sales(400).set_index(["shop", "day"])
    sales.iloc[[100, 600, 900]] *= 1.5
    report = sales.outliers.report(context="shop", time="day", top=3)
    assert report.issues.positions.tolist() == [[100, 600, 900]]
    assert report.issues.text[0].startswith("sales is high for its day")
    assert "north / 2023-04-11" in Page(report.to_html()).texts


def test_a_baseline_reports_on_new_rows(spoiled, tmp_path):
    baseline, new = tables.orders(2_000, seed=1).outliers.fit(), spoiled.iloc[:100, ::-1].copy()
    new.loc["order 20", "shipped"] += pd.Timedelta(days=40)
    report = baseline.report(new)
    assert report.cells.reason.tolist() == baseline.find(new).reason.tolist()
    assert report.summary().startswith("14 of 100 rows look wrong.")
    page = Page(report.to_html())
    assert page.tags.count("img") == 3
    assert {"-5", "Lisbom", "missing"} <= set(page.marked)


def test_a_clean_table_says_so(tmp_path):
    report = tables.noise(100).outliers.report(ignore="bad")
    assert report.summary() == "None of the 100 rows clearly looks wrong."
    assert (len(report.issues), len(report.cells), len(report.fixes)) == (0, 0, 0)
    assert "Excluded from this report: 1 column." in report.to_html()
    report.to_excel(tmp_path / "report.xlsx")
    assert pd.read_excel(tmp_path / "report.xlsx").empty


def test_silence_names_the_columns_that_could_not_be_examined():
    frame = tables.noise(100).assign(tags=[[1]] * 100)
    with pytest.warns(OutlierWarning, match="Left out 'tags'"):
        assert frame.outliers.report(ignore="bad").summary().endswith("Could not examine: tags.")


def test_a_reason_that_rests_on_several_columns_is_drawn_against_what_was_expected():
    frame = tables.noise(1_000, 3).drop(columns="bad")
    frame["y"] = 1.3 * frame.a - 0.8 * frame.b + frame.c / 20 - 2 * (frame.index < 4)
    frame["y"] += np.random.default_rng(5).normal(0, 0.05, 1_000)
    panel = frame.outliers.report(about="y")._data.sections[0].picture
    misses = panel.suspect.values - panel.against.values
    assert panel.against.label == "expected y"
    assert misses[panel.roles == "these rows"].max() < misses[panel.roles != "these rows"].min()


def test_users_text_stays_text(tmp_path):
    odd = ["=1+1", "<script>x</script>", "$\\frac{$", "#N/A"]
    frame = pd.DataFrame(dict.fromkeys(odd[1:], odd * 500), index=[odd[0], *odd[1:]] * 500)
    frame[odd[0]] = np.random.default_rng(0).normal(size=2_000)
    frame.iloc[0, -1], frame.iloc[1, 0] = 57, "=HYPERLINK(\x07)"
    report = frame.outliers.report(title=odd[1], top=2)
    page = Page(report.to_html())
    assert "script" not in page.tags
    assert set(odd) <= set(page.texts)
    report.to_excel(tmp_path / "report.xlsx")
    cells = [c for s in openpyxl.load_workbook(tmp_path / "report.xlsx") for row in s for c in row]
    assert {cell.data_type for cell in cells} == {"s", "n", "b"}
    assert {*odd, "=HYPERLINK(\\x07)"} <= {cell.value for cell in cells}


def test_what_excel_would_change_or_refuse_is_written_as_text(tmp_path):
    expected = {
        "long": (2**60 + 1, str(2**60 + 1)),
        "single": (np.float32(68.2), 68.2),
        "infinite": (np.inf, "inf"),
        "zoned": (pd.Timestamp("2024-01-01 10:00+01:00"), "2024-01-01 10:00:00+01:00"),
        "old": (dt.date(1850, 1, 1), "1850-01-01"),
        "moment": (pd.Timestamp("2024-01-01 10:00"), dt.datetime(2024, 1, 1, 10)),
        "span": (pd.Timedelta(hours=30), dt.timedelta(hours=30)),
        "month": (pd.Period("2024-01"), "2024-01"),
        "gap": (pd.NaT, None),
        "exact": (Decimal("0.12345678901234567"), "0.12345678901234567"),
        "emoji": ("😀" * 20_000, "😀" * 16_383 + "…"),
    }
    frame = tables.shifted().assign(**{name: held for name, (held, _) in expected.items()})
    frame["list"] = [[1, 2]] * len(frame)
    for name, value in (("last", dt.datetime.max), ("numpy", np.timedelta64(2, "h"))):
        frame[name] = pd.Series([value] * len(frame), dtype=object)
    with pytest.warns(OutlierWarning):
        frame.outliers.report("bad").to_excel(tmp_path / "report.xlsx")
    header, first, *_ = openpyxl.load_workbook(tmp_path / "report.xlsx")["Rows"].values
    written = dict(zip(header, first, strict=True))
    assert [written[name] for name in expected] == [value for _, value in expected.values()]
    assert written["list"] == "[1, 2]"
    assert (written["last"], written["numpy"]) == (str(dt.datetime.max), "2 hours")


def test_the_page_stays_small_and_says_what_it_cut(monkeypatch):
    monkeypatch.setattr(report_page, "_ROOM_FOR_PICTURES", 30_000)
    frame = tables.noise(4_000, 20, outliers=0).rename(columns=lambda name: name + '"' * 300)
    for j in range(20):
        frame.iloc[j * 100 : j * 100 + 90, j] = 50 + np.arange(90)
    frame["flag"] = frame.iloc[:, :20].max(axis=1) > 40
    with pytest.warns(OutlierWarning, match="constant"):
        text = frame.outliers.report("flag", n_reasons=1).to_html()
    assert len(text.encode()) < 600_000
    assert re.search(r"shows .*[\d,]+ of 1,800 rows and 8 of 22 columns", text)
    assert 0 < text.count("<img") < 10
    assert "drawn for the first issues only" in text


def test_it_keeps_its_own_rows():
    frame = tables.shifted()
    report = frame.outliers.report("bad")
    frame["c"] = 0.0
    assert "18.5" in Page(report.to_html()).marked


def test_mistakes_are_named(report, monkeypatch, tmp_path):
    frame = tables.shifted()
    with pytest.raises(ValueError, match="look_for contradicts outlier_col"):
        frame.outliers.report("bad", look_for="rows")
    with pytest.raises(ValueError, match="outlier_col, which was not given"):
        frame.outliers.report(threshold=3)
    with pytest.raises(ValueError, match="title must be text"):
        frame.outliers.report(title=3)
    monkeypatch.delitem(sys.modules, "pandas_outlier._audit.views.excel", raising=False)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match='the "excel" extra'):
        report.to_excel(tmp_path / "report.xlsx")


@pytest.mark.parametrize(("checks", "is_judged"), [(None, False), ("c < 0", True)])
def test_a_page_of_flagged_rows_has_a_verdict_only_if_it_fails(checks, is_judged, without_pictures):
    page = tables.shifted().outliers.report("bad", checks=checks).to_html()
    assert [word in page for word in ("Verdict", "Severity", "Tidy")] == [is_judged] * 3
