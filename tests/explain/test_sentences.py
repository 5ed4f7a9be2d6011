"""Read each sentence back, and check every number in it against the frame."""

import re

import numpy as np
import pandas as pd
import pytest
from test_explain import every_kind

from pandas_outlier._common.run import Run
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._engine.views.comparisons import sentence
from pandas_outlier._explain.views import NO_REASON
from pandas_outlier._table.names import Names
from pandas_outlier._table.table import read_table

N = r"-?[\d,]*\.?\d+"


def number(text):
    return float(text.replace(",", ""))


def equal_to(values, text):
    if text == "missing":
        return values.isna()
    return values == (number(text) if values.dtype.kind in "if" else text)


def assert_shows(value, text):
    if isinstance(value, str) or pd.isna(value):
        assert text == (value if isinstance(value, str) else "missing")
    else:
        assert abs(number(text) - float(value)) <= 0.5001 * 10.0 ** -len(text.partition(".")[2])


def meeting(conditions, frame, row):
    """The rows that meet conditions as a sentence words them."""
    for condition in re.split(", | and ", conditions) if conditions else ():
        name, words = condition.split(" ", 1)
        values = frame[name]
        if near := re.fullmatch(rf"near ({N}) \(({N})(?: to ({N}))?\)", words):
            assert_shows(frame.loc[row, name], near[1])
            frame = frame[values.between(number(near[2]), number(near[3] or near[2]))]
        elif span := re.fullmatch(rf"from ({N})(?: to ({N}))?", words):
            frame = frame[values.between(number(span[1]), number(span[2] or span[1]))]
        elif side := re.fullmatch(rf"(above|below) ({N})", words):
            mark = number(side[2])
            frame = frame[values > mark if side[1] == "above" else values < mark]
        elif words == "present":
            frame = frame[values.notna()]
        else:
            frame = frame[equal_to(values, words.removeprefix("= "))]
    assert row in frame.index
    return frame


def check_other_cells(text, lead, frame, row):
    """Recount what follows "Also unusual": a clause for each cell, and a count of further ones."""
    context, clauses = re.fullmatch(r"(?: among normal rows with (.*?))?: (.*)", text).groups()
    normal = meeting(context, frame, row).query("not bad")
    found = re.findall(r"(\w+) is (\S+) \((.*?)\)", clauses)
    assert len(found) == clauses.count("(") > 0
    for name, shown, words in found:
        value, values = frame.loc[row, name], normal[name]
        assert_shows(value, shown)
        if span := re.fullmatch(rf"normal rows have ({N}) to ({N})", words):
            ends = number(span[1]), number(span[2])
            assert values.dropna().between(*ends).all()
            assert ends == pytest.approx((values.min(), values.max()), abs=0.1)
            assert not ends[0] <= value <= ends[1]
            continue
        count, size, what = re.fullmatch(rf"({N}) of ({N}) normal rows \w+ (.*)", words).groups()
        if what.startswith("this"):
            values = values.dropna()
            as_far = values >= value if what == "this high" else values <= value
        else:
            as_far = equal_to(values, shown)
        assert (number(count), number(size)) == (as_far.sum(), len(values))
    if more := re.search(rf"in at least ({N}) more", clauses):
        numbers = normal.select_dtypes("number")
        own = frame.loc[row, numbers.columns]
        outside = (own < numbers.min()) | (own > numbers.max())
        named = [lead, *(name for name, *_ in found)]
        assert outside.drop(named, errors="ignore").sum() == int(more[1])


def check(text, frame, row):
    """Of a flagged row. Returns which form the sentence has."""
    text = text.removeprefix(f"{NO_REASON} ")
    text = text.removesuffix(" This is weak evidence.").partition(" No one value")[0]
    text, _, others = text.partition(" Also unusual")
    if others:
        check_other_cells(others, text.split()[0], frame, row)
    text, _, same = text.partition(" The same is true of ")
    copies = rf"(?:, as in ({N}) other (?:comparable )?rows?)?"
    opening = rf"(\w+) is (\S+?){copies}( \((?:both|all) flagged\))?; (.*)\."
    target, shown, copies, all_flagged, rest = re.fullmatch(opening, text).groups()
    value = frame.loc[row, target]
    assert_shows(value, shown)
    if "a model estimates" in rest:
        for name, given in re.findall(r"(\w+) = (\S+?),? ", rest):
            assert_shows(frame.loc[row, name], given)
        return "estimate"
    conditions = re.search(rf"rows? with (.*?)( have| has| to compare|, (all|{N}) ha)", rest)
    compared = meeting(conditions and conditions[1], frame, row).drop(index=row)
    is_level = isinstance(value, str) or pd.isna(value)
    others = compared[target] if is_level else compared[target].dropna()
    values, flagged = others[~compared.bad], others[compared.bad]

    def alike(values):
        return int((values.isna() if pd.isna(value) else values == value).sum())

    def as_far(values, side):
        return (values >= value if side == "high" else values <= value).sum()

    if same:
        assert number(same.split()[0]) == alike(flagged)
    if copies:
        assert number(copies) == alike(others)
    if too := re.search(rf"({N}) other flagged rows? (?:is|are) this (low|high) too", rest):
        assert number(too[1]) == as_far(flagged, too[2])
    if tail := re.search(rf"({N}) of the [\d,]+ (?:is|are) this (low|high)", rest):
        assert number(tail[1]) == as_far(values, tail[2])
    if size := re.search(rf"(?:n=|of the )({N})", rest):
        assert number(size[1]) == len(values)
    if rest.startswith("no normal rows"):
        assert values.empty
        return "no peers"
    if median := re.search(rf"a median of ({N})", rest):
        assert_shows(values.median(), median[1])
        return "rank"
    if span := re.search(rf"have ({N})(?: to ({N}))? \(n=", rest):
        low, high = number(span[1]), number(span[2] or span[1])
        if rest.startswith("at least 90%"):
            assert values.between(low, high).mean() >= 0.9
            return "tail"
        assert low <= values.min() <= values.max() <= high
        assert (low, high) == pytest.approx((values.min(), values.max()), abs=0.1)
        assert not values.min() <= value <= values.max()
        return "outside"
    if most := re.fullmatch(rf"({N}) of the .* ha(?:s|ve) ({N}) to ({N})(?:, and .*)?", rest):
        low, high = number(most[2]), number(most[3])
        assert number(most[1]) == values.between(low, high).sum()
        assert not low <= value <= high
        return "most"
    if usual := re.search(rf"(?:\(|, )(all|{N}) ha(?:s|ve) (?:it )?(\S+?)\)?$", rest):
        count = len(values) if usual[1] == "all" else number(usual[1])
        assert equal_to(values, usual[2]).sum() == count
    if all_flagged:
        assert alike(values) == 0
        return "share"
    count = re.match(rf"(?:only )?(none|{N}) of the", rest)[1]
    count = 0 if count == "none" else number(count)
    if gap := re.search(rf"between ({N}) and ({N})", rest):
        assert number(gap[1]) < value < number(gap[2])
        assert count == values.between(number(gap[1]), number(gap[2]), inclusive="neither").sum()
        return "gap"
    assert count == alike(values)
    return "share"


def test_reasons_and_summaries_are_true():
    frame, _ = every_kind(800, 3)
    reasons = frame.outliers.explain("bad")
    for row, text in reasons.reason.items():
        check(text, frame, row)
        assert all(feature in text for feature in reasons.features[row])
    summary = frame.outliers.describe_subspace("bad", max_features=2).summary()
    examples = re.findall(r"- Row (\d+): (.*)", summary)
    assert examples
    for row, text in examples:
        check(text, frame, int(row))


@pytest.mark.parametrize("context", [None, "shop"])
def test_the_figures_of_further_cells_are_true(context):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 8)).round(2), columns=list("abcdefgh"))
    frame[:20] *= np.linspace(1.5, 6, 20)[:, None]
    frame = frame.round(2).assign(plan="basic", shop=np.arange(400) % 2, bad=frame.index < 20)
    frame.loc[[0, 5, 15], "plan"], frame.loc[[0, 7, 16], "h"] = "trial", np.nan
    frame.loc[0, "a"] = 30
    reasons = frame.outliers.explain("bad", context=context)
    for row, text in reasons.reason.items():
        check(text, frame, row)
        assert all(f"{feature} is" in text for feature in reasons.features[row])
    further = " ".join(reasons.reason.str.partition("Also unusual")[2])
    forms = "normal rows have", "this low)", "that value)", "it missing)", "more column"
    assert sum(words in further for words in forms) >= (3 if context else 5)


@pytest.mark.parametrize("dtype", [float, "float32"])
def test_every_line_of_the_long_table_is_true(dtype):
    frame, _ = every_kind(1_500, 5)
    frame = frame.round(2).astype(dict.fromkeys(frame.select_dtypes(float), dtype))
    reasons = frame.outliers.explain("bad", layout="long")
    forms = {check(line.reason, frame, row) for row, line in reasons.iterrows()}
    assert forms >= {"outside", "tail", "share"}


@pytest.mark.parametrize(("rows", "dtype"), [(150, float), (900, "float32"), (45_000, float)])
@pytest.mark.filterwarnings("ignore:Filler")
def test_any_row_in_any_subspace_gets_a_true_sentence(rows, dtype):
    rng = np.random.default_rng(rows)
    frame, _ = every_kind(rows, 4)
    frame["whole"] = rng.poisson(3, rows)
    frame["cents"] = (rng.choice([10, 5_000], rows) + rng.normal(size=rows)).round(2)
    frame.loc[:20, "cents"] = 2_222.22
    frame.loc[rng.random(rows) < 0.05, ["d", "region"]] = np.nan
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(float), dtype))
    names, everyone = Names(frame), np.ones(rows, dtype=bool)
    chosen = [j for j, label in enumerate(names.labels) if label != "bad"]
    columns = read_table(frame, names, chosen, everyone, Run()).columns
    finder, forms = PeerFinder(columns, ~frame.bad.to_numpy(), everyone), set()
    for _ in range(400 if rows < 1_000 else 100):
        row, features = rng.integers(48), rng.permutation(len(columns))[: rng.integers(1, 4)]
        forms.add(check(sentence(finder.compare(row, features.tolist())), frame, row))
    assert forms >= {"outside", "gap", "tail", "share"}


def test_an_estimate_among_the_rows_that_are_not_zero_says_so():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 1, (3_000, 5)).round(3), columns=list("abcde"))
    rain = (1 + frame.sum(axis=1) + rng.normal(0, 0.05, len(frame))).round(2)
    frame["rain"] = rain.where(rng.random(len(frame)) < 0.3, 0)
    frame.loc[0] = [0.9, 0.9, 0.9, 0.9, 0.9, 3.3]
    assert ") where it is not 0." in frame.outliers.find().reason[0]


@pytest.mark.parametrize("value", [0.0003, 0.4, 1e-7, 321.25])
@pytest.mark.parametrize("dtype", [float, "float32"])
def test_a_value_is_quoted_in_full_however_widely_its_column_spreads(value, dtype):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"currency": np.tile(["btc", "eur", "idr"], 1_000)})
    frame["paid"] = (np.tile([0.1, 300, 900_000], 1_000) * rng.uniform(1, 2, 3_000)).round(2)
    frame.loc[2, "paid"] = value
    reason = frame.astype({"paid": dtype}).outliers.find().reason[2]
    assert float(re.match(r"paid is ([\de.-]+)", reason)[1]) == value


def test_a_computed_number_is_not_quoted_as_zero():
    frame = pd.DataFrame({"x": np.random.default_rng(1).uniform(5_000, 9_000, 500)})
    frame.loc[0, "x"] = 1 / 300
    assert (
        frame.assign(bad=frame.index == 0).outliers.explain("bad").reason[0][:11] == "x is 0.0033"
    )


def test_a_small_group_is_compared_in_its_own_digits():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"currency": np.tile(["btc", "idr", "vnd"], 1_000)})
    frame["paid"] = (np.tile([0.1, 300_000, 900_000], 1_000) * rng.uniform(1, 2, 3_000)).round(3)
    frame.loc[0, "paid"] = 0.777
    reason = frame.assign(bad=frame.index == 0).outliers.explain("bad").reason[0]
    assert reason.startswith("paid is 0.777; normal rows with currency = btc have 0.1 to 0.2 ")


def test_a_sum_that_is_off_by_cents_shows_the_cents():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform(1e4, 9e5, (400, 2)).round(2), columns=["net", "tax"])
    frame.loc[0] = [50_000.1, 20_000.15]
    frame["gross"] = (frame.net + frame.tax).round(2)
    frame.loc[0, "gross"] = 70_000.45
    cell = frame.outliers.report().cells.loc[0]
    assert cell.reason.startswith("gross is 70,000.45, but net + tax is 70,000.25;")
    assert cell.expected == 70_000.25


def test_two_computed_numbers_that_are_out_of_order_do_not_read_as_equal():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"bid": rng.uniform(100, 900, 1_000)})
    frame["ask"] = frame.bid + rng.exponential(80, 1_000)
    frame.loc[0, "ask"] = frame.bid[0] - 0.0004
    reason = frame.outliers.find().reason[0]
    own, other = re.match(rf"\w+ is ({N}).*, which is \w+ \w+ \(({N})\)", reason).groups()
    assert number(own) != number(other)
