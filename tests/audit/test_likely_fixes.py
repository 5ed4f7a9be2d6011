"""A likely fix respects the rest of the table. Most cases have a twin in which it is applied."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
ROWS = 800


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def changed(frame, column, **keywords):
    """Return the positions at which likely fixes change a column."""
    repaired = frame.outliers.report(**keywords).repair(fixes="likely")
    return np.flatnonzero(repaired[column].ne(frame[column]).fillna(True)).tolist()


def invoices(rng, wrong=()):
    frame = pd.DataFrame({"hours": rng.uniform(2, 40, ROWS).round(1)})
    frame["billed"] = (45 * frame.hours * rng.normal(1, 0.02, ROWS)).round(2)
    frame.loc[list(wrong), "billed"] = (100 * frame.billed).round()
    return frame


def days(rng):
    return pd.Series(pd.Timestamp("2016") + pd.to_timedelta(rng.integers(0, 1_500, ROWS), "D"))


@pytest.mark.parametrize(
    ("code", "rows", "is_blanked"), [(9_999, 16, True), (9_999, 160, False), (-999, 160, True)]
)
def test_a_common_number_is_kept_unless_it_is_a_negative_code(rng, code, rows, is_blanked):
    frame = pd.DataFrame({"limit": np.r_[[code] * rows, rng.normal(90, 9, ROWS - rows).round(1)]})
    assert len(changed(frame, "limit")) == rows * is_blanked


@pytest.mark.parametrize(
    ("others", "is_blanked"),
    [
        ([21, 25, 110, 143, 993], False),
        ([25, 587], False),
        ([0, 1], True),
        ([100, 200, 250, 500, 1_000], False),
        (range(1, 8), True),
    ],
)
def test_a_code_is_one_more_entry_of_a_list_but_not_of_a_scale(rng, others, is_blanked):
    frame = pd.DataFrame({"x": np.r_[[9_999] * 20, rng.choice(others, ROWS)]})
    assert len(changed(frame, "x")) == 20 * is_blanked


@pytest.mark.parametrize(("rows", "is_merged"), [(12, True), (150, False)])
def test_a_common_spelling_is_kept(rng, rows, is_merged):
    frame = pd.DataFrame({"word": ["polish"] * rows + [*rng.choice(["Polish", "Czech"], ROWS)]})
    assert len(changed(frame, "word")) == rows * is_merged


@pytest.mark.parametrize(
    ("day", "is_blanked"),
    [
        *((day, False) for day in ("9999-12-31", "2999-12-31", "2099-12-31", "2118-01-01")),
        *((day, False) for day in ("0001-01-01", "1753-01-01")),
        *((day, True) for day in ("1970-01-01", "1899-12-30")),
    ],
)
def test_a_date_for_an_open_end_is_kept_and_that_of_an_empty_field_is_not(rng, day, is_blanked):
    dates = days(rng).to_numpy().astype("M8[s]")
    dates[:9] = np.datetime64(day)
    assert len(changed(pd.DataFrame({"until": dates}), "until")) == 9 * is_blanked


@pytest.mark.parametrize("wrong", [1, 4, 30])
@pytest.mark.parametrize(
    ("usual", "rare", "keywords"),
    [
        (["EUR", "CHF"], ["HUF"], {}),
        (["EUR", "CHF"], ["HUF", "KRW", "CLP", "ISK", "JPY"], {}),
        (["EUR", "CHF"], ["HUF"], {"ignore": "currency"}),
        ([None], ["HUF"], {"ignore": "currency"}),
        ([978, 756], [348], {}),
    ],
)
def test_amounts_that_another_column_explains_are_kept(rng, wrong, usual, rare, keywords):
    frame = invoices(rng, range(wrong)).assign(currency=rng.choice(usual, ROWS))
    assert changed(frame, "billed", **keywords) == [*range(wrong)]
    frame.loc[: wrong - 1, "currency"] = np.resize(rare, wrong)
    assert changed(frame, "billed", **keywords) == []


def test_an_identifier_explains_nothing(rng):
    frame = invoices(rng, range(12)).assign(number=[f"INV-{i:05}" for i in range(ROWS)])
    assert changed(frame, "billed") == [*range(12)]


def test_a_baseline_knows_that_a_currency_is_new(rng):
    baseline = invoices(rng).assign(currency=rng.choice(["EUR", "CHF"], ROWS)).outliers.fit()
    for currency, is_kept in (("HUF", True), ("EUR", False)):
        batch = invoices(rng, [0])[:1].assign(currency=currency)
        assert baseline.report(batch).repair(fixes="likely").equals(batch) == is_kept


def test_explained_cells_get_a_line_of_their_own_beside_real_errors(rng):
    frame = invoices(rng, range(25)).assign(currency=rng.choice(["EUR", "CHF"], ROWS))
    frame.loc[:4, "currency"] = ["HUF", "HUF", "KRW", "CLP", "ISK"]
    assert changed(frame, "billed") == [*range(5, 25)]
    fixes = frame.outliers.report().fixes.query("column == 'billed'")
    assert dict(zip(fixes.cells, fixes.likely, strict=True)) == {20: True, 5: False}


def test_case_that_another_column_explains_is_kept(rng):
    frame = pd.DataFrame({"gene": rng.choice(["Brca", "Egfr", "Notch"], ROWS), "species": "rat"})
    frame.loc[:29, "gene"] = frame.gene.str.upper()
    assert changed(frame, "gene") == [*range(30)]
    frame.loc[:29, "species"] = "human"
    assert changed(frame, "gene") == []


@pytest.mark.parametrize(
    ("label", "share", "is_kept"),
    [("Nationwide", 1, True), ("Grand total", 0.98, True), ("Site 100", 0.98, False)],
)
@pytest.mark.parametrize("in_index", [False, True])
def test_a_total_is_known_by_its_sum_or_its_label(rng, label, share, is_kept, in_index):
    tonnes = rng.normal(40, 2, 100).round(1)
    frame = pd.DataFrame({"site": [label, *(f"Site {i}" for i in range(100))]})
    frame["tonnes"] = np.r_[share * tonnes.sum(), tonnes].round(1)
    assert changed(frame.set_index("site") if in_index else frame, "tonnes") == [0] * (not is_kept)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_subtotals_are_kept(rng, is_shuffled):
    parts = rng.normal(40, 1.5, (30, 10)).round(1)
    frame = pd.DataFrame({"tonnes": np.c_[parts, parts.sum(axis=1).round(1)].ravel()})
    if is_shuffled:
        frame = frame.assign(region=[f"R{i // 11}" for i in frame.index]).sample(
            330, random_state=0
        )
    assert "tonnes: divide by 10" in set(frame.outliers.report().fixes.key)
    assert changed(frame, "tonnes") == []


@pytest.mark.parametrize(("typed", "expected"), [(2_040, 204), (2_043, 2_043)])
@pytest.mark.parametrize("dtype", [int, float])
def test_whole_numbers_stay_whole(rng, typed, expected, dtype):
    frame = pd.DataFrame({"seats": np.r_[typed, rng.integers(180, 230, ROWS)].astype(dtype)})
    repaired = frame.outliers.report().repair(fixes="likely").seats
    assert (repaired[0], repaired.dtype) == (expected, frame.seats.dtype)


@pytest.mark.parametrize("typed", ["Mill  Lane", "MILL LANE", "Mill Lnae"])
def test_equal_columns_stay_equal(rng, typed):
    street = [typed] * 2 + [*rng.choice(["Mill Lane", "High Street", "The Green"], ROWS)]
    assert changed(pd.DataFrame({"home": street}), "home") == [0, 1]
    repaired = (
        pd.DataFrame({"home": street, "post": street}).outliers.report().repair(fixes="likely")
    )
    assert repaired.home.tolist() == repaired.post.tolist()


@pytest.mark.parametrize(
    "write",
    [
        lambda day: f"{day.month}/{day.day}/{day.year}",
        lambda day: f"{day.day}.{day:%m.%Y} 9:05",
        lambda day: f"{day:%d-%b-%Y}".upper(),
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{day:%Y-%m-%d}T08:30:00Z",
        lambda day: f"{day:%Y-%m-%d} 08:30",
    ],
)
def test_a_fixed_date_is_written_like_the_others(rng, write):
    right = days(rng)
    right[:3] = pd.to_datetime(["2017-03-04", "2018-11-22", "2019-02-15"])
    typed = right.mask(right.index < 3, right - pd.DateOffset(years=100))
    repaired = pd.DataFrame({"day": typed.map(write)}).outliers.report().repair(fixes="likely")
    assert repaired.day.tolist() == right.map(write).tolist()


def test_a_fixed_number_has_the_decimals_of_its_column(rng):
    texts = [f"{price:.2f}" for price in rng.uniform(11, 14, ROWS)]
    frame = pd.DataFrame({"price": ["1250", "0.0125", *texts]})
    assert frame.outliers.report().repair(fixes="likely").price[:2].tolist() == ["12.50"] * 2


@pytest.mark.parametrize(
    ("typed", "key", "title"),
    [
        ("Jakcet", "spelling 'Jakcet'", "item is misspelt"),
        ("Packet", "spelling 'Packet'", "item has a value that resembles a commoner one"),
        ("Cot", "spelling 'Cot'", "item has a value that resembles a commoner one"),
        ("JACKET", "case", "item has values that differ only in case"),
    ],
)
def test_a_word_is_called_misspelt_only_with_a_witness(rng, typed, key, title):
    frame = pd.DataFrame({"item": [typed] * 2 + [*rng.choice(["Jacket", "Coat", "Scarf"], ROWS)]})
    (issue,) = frame.outliers.report().issues.itertuples()
    assert (issue.key, issue.text.partition(":")[0]) == (f"item: {key}", title)
    assert ("spel" in issue.text) == (typed.lower() in ("jakcet", "jacket"))


@pytest.mark.parametrize(("gap", "is_confirmed"), [(100, True), (0, False)])
def test_two_cells_are_called_swapped_only_with_a_witness(rng, gap, is_confirmed):
    frame = pd.DataFrame({"low": rng.uniform(10, 30, ROWS).round(2)})
    frame["high"] = (frame.low + gap + rng.uniform(0, 6, ROWS)).round(2)
    frame.loc[:2] = frame.loc[:2, ["high", "low"]].to_numpy()
    (issue,) = frame.outliers.report().issues.query("cause == 'swap'").itertuples()
    assert issue.key == "high: swapped with low"
    assert ("are swapped" in issue.text) == is_confirmed


@pytest.mark.parametrize("typos", [[], ["Jnoes", "Smtih"]])
def test_a_single_letter_for_a_double_is_a_typo_only_among_other_typos(rng, typos):
    names = ["Philips"] * 3 + typos + [*rng.choice(["Phillips", "Smith", "Jones"], ROWS)]
    assert changed(pd.DataFrame({"name": names}), "name") == ([*range(5)] if typos else [])
