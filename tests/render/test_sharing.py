"""Pages and workbooks are sent to other people: they leak nothing, and keep text as text."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import pandas_outlier
from pandas_outlier._render import html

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
