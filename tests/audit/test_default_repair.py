"""`repair()` strips whitespace from all columns of text alike, and changes nothing else."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pandas_outlier import OutlierWarning

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def orders(rows=400):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"kg": rng.normal(70, 5, rows).round(1)})
    frame["town"] = rng.choice(["Bristol", "Glasgow", "Stoke  on Trent"], rows)
    frame["note"] = [f"left at door {number}" for number in range(rows)]
    frame.loc[:7, "kg"] = -999
    frame.loc[10:11, "town"] = ["Bristl", "GLASGOW"]
    frame.loc[12, ["town", "note"]] = None
    return frame


def padded(frame):
    frame = frame.copy()
    frame.loc[20:24, "town"] += " "
    frame.loc[30:39, "note"] = "\t" + frame.note[30:40] + "\N{NO-BREAK SPACE}"
    return frame


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize("keywords", [{}, {"ignore": "note"}])
def test_only_the_ends_of_text_change_whatever_its_dtype(dtype, keywords):
    dtypes = {"town": dtype, "note": dtype}
    frame = padded(orders()).astype(dtypes).set_axis([7] * 400)
    repaired = frame.outliers.report(**keywords).repair()
    expected = orders().astype(dtypes).set_axis(frame.index)
    pd.testing.assert_frame_equal(repaired, expected, check_categorical=False)
    assert frame.town.iloc[20].endswith(" ")


def test_the_sure_lines_are_a_preview_of_the_default():
    frame = padded(orders())
    report = frame.outliers.report()
    sure = report.fixes.query("sure")
    pd.testing.assert_frame_equal(report.repair(fixes=sure), report.repair())
    assert sure.groupby("column").cells.sum().to_dict() == {"note": 10, "town": 5}
    assert sure.likely.all()
    assert sorted(report.cells.query("repairable and column == 'town'").index) == [*range(20, 25)]
    pd.testing.assert_frame_equal(report.repair(fixes=[]), frame)
    only_notes = report.repair(fixes=sure.query("column == 'note'"))
    pd.testing.assert_frame_equal(only_notes, frame.assign(note=orders().note))


def test_it_warns_once_of_the_fixes_that_it_leaves():
    report = padded(orders()).outliers.report()
    with pytest.warns(OutlierWarning, match="left out 3 suggested fixes. Read") as caught:
        report.repair()
    assert len(caught) == 1
    assert "fixes=report.fixes" not in str(caught[0].message)


@pytest.mark.filterwarnings("error:repair")
def test_it_is_silent_if_nothing_is_left_or_the_fixes_were_chosen():
    frame = padded(orders())
    assert frame[13:].outliers.report().repair().equals(orders()[13:])
    assert frame.outliers.report().repair(fixes="likely").town[10] == "Bristol"


def test_ordered_categories_keep_their_order_and_stay_comparable():
    sizes = pd.CategoricalDtype([" small", "small", " medium", "large "], ordered=True)
    asked = pd.Series(np.resize(sizes.categories, 400), dtype=sizes)
    frame = orders().assign(asked=asked, sent=asked.mask(asked == " small", "small"))
    repaired = frame.outliers.report().repair()
    assert repaired.asked.cat.categories.tolist() == ["small", "medium", "large"]
    assert repaired.asked.cat.ordered
    assert (repaired.asked == repaired.sent).all()


def test_other_objects_in_a_column_of_text_are_kept():
    cells = pd.Series([" a", 1, None, [" b"], b" c"] * 80, dtype=object)
    repaired = orders().assign(mixed=cells).outliers.report().repair()
    assert repaired.mixed[:5].tolist() == ["a", 1, None, [" b"], b" c"]


def test_an_ignored_column_shows_no_example():
    fixes = padded(orders()).outliers.report(ignore="note").fixes
    assert fixes.query("column == 'note'").found.isna().tolist() == [True]


@pytest.mark.parametrize("fixes", ["all", "sure", True])
def test_there_is_no_word_for_all_fixes(fixes):
    with pytest.raises(ValueError, match=r'no fix .* or "likely"'):
        orders().outliers.report().repair(fixes=fixes)


def test_a_line_for_a_whole_column_leaves_the_cells_of_another_line():
    frame = padded(orders())
    frame.loc[50:52, "town"] = " Aberystwyth"
    report = frame.outliers.report()
    towns = report.repair(fixes="town: strip the padding").town
    assert set(towns[50:53]) == {"Aberystwyth"}
    assert towns[20:25].equals(frame.town[20:25])


def test_the_padded_identifiers_of_a_column_share_one_line():
    codes = [f"AB-{row:05}" for row in range(1_000)]
    codes[:3] = [f"{codes[0]} ", f" {codes[1]}", " unknown "]
    report = pd.DataFrame({"code": codes, "x": np.arange(1_000) % 7}).outliers.report()
    assert report.fixes[["key", "cells"]].to_numpy().tolist() == [["code: strip the padding", 3]]
    assert report.repair(fixes=report.fixes).code.tolist() == [code.strip() for code in codes]
