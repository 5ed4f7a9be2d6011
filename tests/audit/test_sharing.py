"""Pages and workbooks are sent to other people: they leak nothing, and keep text as text."""

import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pandas_outlier
from pandas_outlier._display import html

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
PRIVATE = ["patient", "salary", "remark"]


@pytest.fixture(autouse=True)
def _without_pictures(monkeypatch):
    monkeypatch.setattr(html, "can_draw", lambda: False)


@pytest.fixture
def visits():
    """Every value of a private column holds "secret" or 7654, and no other value does."""
    rng, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame({"patient": [f"secret{row}" for row in range(rows)]})
    frame["minutes"] = rng.normal(30, 4, rows).round()
    frame["salary"] = 7654 + rng.integers(1, 9, rows) / 10
    frame["ward"] = rng.choice(["east", "west"], rows)
    frame["remark"] = rng.choice([" secret, padded ", "secret"], rows)
    frame.loc[3, ["minutes", "patient", "salary"]] = [900, "secret2", -7654.5]
    return frame.rename(index="visit {}".format)


def sent(report, tmp_path):
    """Return the text of the page, the notebook's view and the workbook, and the sheets."""
    report.to_excel(path := tmp_path / "review.xlsx")
    with zipfile.ZipFile(path) as book:
        parts = [book.read(name).decode() for name in book.namelist() if "theme" not in name]
    return "".join([report.to_html(), report._repr_html_(), *parts]), pd.read_excel(path, None)


@pytest.mark.parametrize("choice", [{"ignore": PRIVATE}, {"features": ["minutes", "ward"]}])
@pytest.mark.parametrize("source", ["table", "flagged rows", "baseline", "saved baseline"])
def test_excluded_columns_are_left_out_with_their_names(visits, choice, source, tmp_path):
    if source.endswith("baseline"):
        baseline = visits[4:].outliers.fit(**choice)
        baseline.save(tmp_path / "baseline.json")
        loaded = pandas_outlier.load(tmp_path / "baseline.json")
        report = (baseline if source == "baseline" else loaded).report(visits[:50])
    else:
        flags = None if source == "table" else visits.index == "visit 3"
        report = visits.outliers.report(flags, **choice)
    text, sheets = sent(report, tmp_path)
    assert [word for word in ["secret", "7654", "7,654", *PRIVATE] if word in text] == []
    assert "visit 3" in report.to_html()
    assert sheets["Rows"].iloc[0, [0, -2, -1]].tolist() == ["visit 3", 900, visits.ward.iloc[3]]
    assert sheets["Columns"].column.tolist() == ["minutes", "ward"]
    assert report.columns.column.tolist() == visits.columns.tolist()


def test_a_check_on_an_excluded_column_is_shown_without_its_values(visits, tmp_path):
    checks = {"paid": "salary > 0", "short": "minutes < salary"}
    report = visits.outliers.report(ignore=PRIVATE, checks=checks, unique="patient")
    text, sheets = sent(report, tmp_path)
    assert [word for word in ["secret", "7654", "7,654"] if word in text] == []
    assert sheets["Issues"].key.tolist() == report.issues.key.tolist()
    assert len(sheets["Cells"]) == len(report.cells)
    assert len(report.repair(fixes=sheets["Fixes"])) == len(visits) - 1
    assert {"secret2", -7654.5} <= set(report.cells.found)


def test_columns_that_the_user_named_or_did_not_exclude_are_shown(visits, tmp_path):
    frame = visits.assign(flag=visits.index == "visit 3", same=1)
    report = frame.outliers.report("flag", features=["minutes", "same"], context="ward")
    assert list(sent(report, tmp_path)[1]["Rows"])[4:] == ["minutes", "ward", "flag", "same"]
    assert "secret2" in visits.outliers.report(ignore="salary").to_html()


def as_excel_reads(path):
    """Return every text of a workbook, with its escapes decoded as the format prescribes."""
    with zipfile.ZipFile(path) as book:
        roots = [ElementTree.fromstring(book.read(name)) for name in book.namelist()]
    texts = [node.text or "" for root in roots for node in root.findall(".//{*}t")]
    return {re.sub("_x([0-9A-Fa-f]{4})_", lambda m: chr(int(m[1], 16)), text) for text in texts}


@pytest.mark.parametrize(
    "text",
    ["Due_x0020_Date", "_x0041_x0042_", " <a> & _xaBcD_ ", "one\r\ntwo\rthree", "=1+1", "@A1"],
)
def test_text_comes_back_from_the_workbook_in_excel_and_in_pandas(text, tmp_path):
    frame = pd.DataFrame({text: np.random.default_rng(0).normal(20, 1, 300).round(1)})
    frame = frame.assign(note=text).rename(index={0: text})
    frame.iloc[0, 0] *= 1_000
    report = frame.outliers.report()
    sheets = sent(report, tmp_path)[1]
    assert text in as_excel_reads(tmp_path / "review.xlsx")
    assert sheets["Rows"].loc[0, ["Row", "note", text]].tolist() == [text, text, frame.iloc[0, 0]]
    assert sheets["Cells"].reason.tolist() == report.cells.reason.tolist()
    assert report.repair(fixes=sheets["Fixes"])[text].max() < 30
    assert frame.outliers.report(accept=sheets["Issues"]).issues.empty


def test_text_like_a_formula_stays_text_when_a_reviewer_edits_it(visits, tmp_path):
    visits.assign(note="=1+1").outliers.report(ignore=PRIVATE).to_excel(tmp_path / "review.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "review.xlsx")["Rows"]["G2"]
    assert (cell.value, cell.data_type, cell.quotePrefix) == ("=1+1", "s", True)


def test_control_characters_are_visible_on_the_page_and_in_the_workbook(visits, tmp_path):
    frame = visits.assign(note="a\x00b\x1b").rename(columns={"minutes": "min\x07"})
    report = frame.outliers.report(title="half \ud800", ignore=PRIVATE)
    text, sheets = sent(report, tmp_path)
    assert not re.search("[\x00\x07\x1b\ud800]", text)
    assert r"min\x07" in report.to_html()
    assert sheets["Rows"].note.tolist() == [r"a\x00b\x1b"]


def test_the_pages_of_other_results_show_no_value_of_an_ignored_column(visits):
    frame = visits.assign(long=visits.minutes > 36, score=visits.minutes)
    ignore = [*PRIVATE, "score", "long"]
    results = [
        frame.outliers.describe_rules("long", ignore=ignore[:-1]),
        frame.outliers.describe_subspace("long", ignore=ignore[:-1]),
        frame.outliers.selectfeatures("score", "ward", n_out=1, ignore=[*PRIVATE, "long"]),
    ]
    for result in results:
        assert not re.search("secret|7,?654", result.to_html())
