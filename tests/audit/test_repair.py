"""`cells`, `mask` and `repair`, and the keywords `accept` and `tolerance`."""

import datetime as dt
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import tables

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def people(rows=1_000):
    rng = np.random.default_rng(0)
    cm = rng.normal(172, 8, rows).round()
    return pd.DataFrame(
        {
            "cm": cm.astype(int),
            "kg": (0.9 * cm - 85 + rng.normal(0, 4, rows)).round(1),
            "team": rng.choice(["Falcons", "Otters", "Badgers"], rows),
            "joined": pd.Timestamp("2019") + pd.to_timedelta(rng.integers(0, 1_500, rows), "D"),
        }
    )


def spoilt():
    frame = people()
    frame.loc[:29, "kg"] = (frame.kg[:30] * 1_000).round()
    frame.loc[25:34, "team"] = frame.team[25:35].str.lower()
    frame.loc[40:49, "cm"] = -999
    frame.loc[60, "cm"] *= 10
    frame.loc[70, "joined"] += pd.DateOffset(years=100)
    return frame


def test_the_cells_are_the_log_of_the_repair():
    frame = spoilt()
    report = frame.outliers.report()
    cells = report.cells
    assert cells.cause.value_counts().to_dict() == {
        "scale": 31,
        "spelling": 10,
        "filler": 10,
        "offset": 1,
    }
    assert set(cells.column[25]) == {"kg", "team"}
    assert cells.key[70] == "joined: 100 years too late"
    assert report.mask().to_numpy().sum() == len(cells)
    expected = people().astype({"cm": "Int64"})
    expected.loc[40:49, "cm"] = pd.NA
    pd.testing.assert_frame_equal(report.repair(fixes="likely"), expected)
    pd.testing.assert_frame_equal(frame, spoilt())
    assert report.repair(fixes="likely").outliers.report().verdict == "pass"


@pytest.mark.parametrize(
    "held",
    [
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype({"team": "category", "kg": "float32", "cm": float}),
        lambda f: f.astype(str),
        lambda f: f.assign(
            kg=f.kg.map(lambda kg: Decimal(str(kg))), joined=f.joined.dt.date, cm=f.cm * 1.0
        ),
        lambda f: f.assign(joined=f.joined.dt.tz_localize("Asia/Tokyo"), cm=f.cm * 1.0),
    ],
)
@pytest.mark.parametrize(
    "index", [np.zeros(1_000), pd.MultiIndex.from_product([range(500), ["a", "b"]])]
)
def test_any_dtype_and_index(held, index):
    frame, right = (held(own).set_axis(index) for own in (spoilt(), people()))
    report = frame.outliers.report()
    mended, is_filler = report.repair(fixes="likely"), (np.arange(1_000) // 10) == 4
    assert mended.dtypes.equals(frame.dtypes)
    assert mended.cm[is_filler].isna().all()
    pd.testing.assert_frame_equal(mended[~is_filler], right[~is_filler], check_categorical=False)
    assert len(frame[~report.mask().any(axis=1)]) == 1_000 - report.cells.position.nunique()


def test_one_row_with_two_fields_swapped_is_swapped_back():
    frame = people().astype({"cm": float})
    frame.loc[5, ["cm", "kg"]] = frame.loc[5, ["kg", "cm"]].to_numpy()
    report = frame.outliers.report()
    assert report.cells.cause.tolist() == ["swap", "swap"]
    pd.testing.assert_frame_equal(report.repair(fixes="likely"), people().astype({"cm": float}))


def test_neither_an_estimate_nor_an_odd_factor_is_suggested():
    frame = people()
    frame.loc[0, "kg"] = 333.3
    frame["fee"] = np.random.default_rng(1).lognormal(3, 0.05, 1_000).round(2)
    frame.loc[10:39, "fee"] = (frame.fee[10:40] * 6.3).round(2)
    report = frame.outliers.report()
    tables.assert_finds(frame.outliers.find(), [0, *range(10, 40)])
    assert report.cells.cause.isna().all()
    assert report.fixes.empty


def test_some_lines_and_a_later_change_to_the_frame():
    frame = spoilt()
    report = frame.outliers.report()
    frame.loc[:, "kg"] = 0.0
    pd.testing.assert_frame_equal(
        report.repair(fixes=report.fixes.query("column == 'team'")),
        spoilt().assign(team=people().team),
    )
    with pytest.raises(ValueError, match="no fix 'team is wrong'"):
        report.repair(fixes=["team is wrong"])


def test_rows_with_one_cause_are_one_issue_and_the_gravest_leads():
    frame = people().assign(
        left=lambda f: f.joined + pd.to_timedelta(f.cm * 4 + f.index % 400, "h")
    )
    frame.loc[:7, "left"] = frame.joined[:8] + pd.Timedelta(hours=1)
    frame.loc[9, "kg"] = 5_432.1
    report = frame.outliers.report()
    assert report.issues.text[0].startswith("kg is as if multiplied by 100: row 9,")
    assert report.issues.text[1].startswith("the time from joined to left is short: 8 rows")


def through(table, how):
    file = io.BytesIO()
    getattr(table, f"to_{how}")(file)
    return getattr(pd, f"read_{how}")(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("how", ["csv", "excel", "pickle"])
def test_accepted_lines_are_left_out_and_no_other_changes(how):
    frame = spoilt()
    found = frame.outliers.find(n_reasons=2)
    fine = found[found.column == "kg"]
    left = frame.set_axis(frame.index + 7).outliers.find(accept=[through(fine, how)])
    expected = found[found.column != "kg"]
    assert sorted(left.reason) == sorted(expected.reason)
    assert set(left["rank"]) == {1}
    assert len(frame.outliers.find(accept=fine, top=5)) == 5
    assert frame.outliers.report(accept=fine).summary().endswith("tolerance: 30 findings.")


def test_a_town_is_accepted_only_for_its_postcode():
    frame = tables.customers()
    frame.loc[:2, ["postcode", "town"]] = [
        ["K200", "Huelva"],
        ["K200", "Huelva"],
        ["K201", "Huelva"],
    ]
    fine = through(frame.outliers.find().loc[[0]], "csv")
    assert {0, 1, 2} & set(frame.outliers.find(accept=fine).index) == {2}


@pytest.mark.parametrize("column", ["total", "net"])
def test_a_miss_within_tolerance_is_no_reason_under_either_column(column):
    frame = pd.DataFrame(
        np.random.default_rng(0).uniform(10, 90, (500, 2)).round(2), columns=["net", "fee"]
    )
    frame["total"] = (frame.net + frame.fee + np.r_[0.5, 9, np.zeros(498)]).round(2)
    assert sorted(frame.outliers.find().index) == [0, 1]
    assert frame.outliers.find(tolerance={column: 1}).index.tolist() == [1]
    assert frame[2:].outliers.fit().find(frame[:2], tolerance={column: 1}).index.tolist() == [1]


def test_a_tolerance_for_dates():
    frame = spoilt()
    assert 70 not in frame.outliers.find(tolerance={"joined": dt.timedelta(days=40_000)}).index
    assert 70 in frame.outliers.find(tolerance={"joined": pd.Timedelta(days=400)}).index


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"tolerance": {"kgs": 1}}, KeyError, "kgs"),
        ({"tolerance": {"kg": -1}}, ValueError, "0 or more"),
        ({"tolerance": {"joined": 3}}, ValueError, "Give a Timedelta"),
        ({"tolerance": {"team": 3}}, ValueError, "is a category"),
        (
            {"accept": pd.DataFrame({"column": ["kg"], "kind": "extreme"})},
            ValueError,
            "lacks 'value'",
        ),
        ({"accept": "fine.csv"}, ValueError, "takes a table"),
    ],
)
def test_mistakes_are_named(keywords, error, message):
    with pytest.raises(error, match=message):
        people(50).outliers.find(**keywords)


@pytest.mark.parametrize("write", ["to_html", "to_excel"])
def test_a_failed_write_leaves_the_old_file_whole(write, tmp_path, monkeypatch):
    path, report = tmp_path / "report", people(50).outliers.report()
    path.write_text("old")
    with pytest.raises(FileNotFoundError, match="no folder"):
        getattr(report, write)(tmp_path / "absent" / "report")

    def fail(_):
        raise OSError("The disk is full.")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="full"):
        getattr(report, write)(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_slip_is_not_undone_where_the_row_would_still_be_odd():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"litres": rng.uniform(5, 60, 3_000).round(1)})
    frame["kg"] = (0.2 * frame.litres * rng.normal(1, 0.03, 3_000)).round(2)
    frame.loc[0] = [55, 2.5]
    frame.loc[:59, "kg"] *= 1_000
    is_changed = frame.outliers.report().repair(fixes="likely").kg != frame.kg
    assert is_changed[1:60].sum() >= 58
    assert not is_changed[0]


def test_a_tolerance_holds_for_the_date_that_breaks_an_order():
    frame = people()
    frame["left"] = frame.joined + pd.to_timedelta(frame.cm % 9, "D")
    frame.loc[0, "left"] = frame.joined[0] - pd.Timedelta(days=1)
    assert frame.outliers.find().column[0] == "left"
    assert 0 in frame.outliers.find(tolerance={"left": pd.Timedelta(hours=1)}).index
    assert 0 not in frame.outliers.find(tolerance={"left": pd.Timedelta(days=30)}).index


def test_a_common_value_among_far_ones_is_no_filler():
    frame = people(230)
    far = [81_010] * 19 + [81_020] * 4 + [81_040, 81_050, 81_100, 81_150, 81_902]
    frame["district"] = [*far, *(63_010 + 10 * (np.arange(230 - len(far)) % 30))]
    assert "filler" not in set(frame.outliers.report().cells.cause)


def test_a_quiet_summary_names_amounts_that_could_not_be_read():
    frame = people(200)[["cm"]].assign(pay=[f"{50_000 + 37 * i:,}" for i in range(200)])
    assert frame.outliers.report().summary().endswith("Could not examine: pay.")


def test_a_mended_cell_is_written_in_its_columns_format():
    pay = [f"1.{200 + i % 90},50 €" for i in range(200)]
    frame = pd.DataFrame({"pay": ["125.050,00 €", *pay]})
    assert frame.outliers.report().cells.suggested.tolist() == ["1.250,50 €"]
