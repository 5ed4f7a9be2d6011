"""Read each sentence back, and check every number in it against the frame."""

import re

import numpy as np
import pandas as pd
import pytest
from test_explain import every_kind

from pandas_outlier._reasons.peers import Comparer
from pandas_outlier._render.sentences import sentence
from pandas_outlier._run import Run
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


def check(text, frame, row):
    """Returns which form the sentence has."""
    target, shown, rest = re.fullmatch(r"(\w+) is (\S+); (.*)\.", text).groups()
    value, peers = frame.loc[row, target], frame[~frame.bad]
    assert_shows(value, shown)
    conditions = re.search(r"rows? with (.*?) (have|has|to compare)", rest)
    for condition in re.split(", | and ", conditions[1]) if conditions else ():
        if near := re.fullmatch(rf"(\w+) near ({N}) \(({N})(?: to ({N}))?\)", condition):
            assert_shows(frame.loc[row, near[1]], near[2])
            peers = peers[peers[near[1]].between(number(near[3]), number(near[4] or near[3]))]
        else:
            name, level = re.fullmatch(r"(\w+) (?:= )?(\S+)", condition).groups()
            assert_shows(frame.loc[row, name], level)
            peers = peers[equal_to(peers[name], level)]
    is_level = isinstance(value, str) or pd.isna(value)
    values = peers[target] if is_level else peers[target].dropna()
    if rest.startswith("no normal rows"):
        assert values.empty
        return "no peers"
    if span := re.search(rf"have ({N})(?: to ({N}))? \(n=({N})\)", rest):
        low, high = number(span[1]), number(span[2] or span[1])
        assert number(span[3]) == len(values)
        if tail := re.search(rf"only ({N}) of them (?:is|are) this (low|high)", rest):
            assert values.between(low, high).mean() >= 0.9
            assert (
                number(tail[1]) == (values >= value if tail[2] == "high" else values <= value).sum()
            )
            return "tail"
        assert low <= values.min() <= values.max() <= high
        assert (low, high) == pytest.approx((values.min(), values.max()), abs=0.1)
        assert not values.min() <= value <= values.max()
        return "outside"
    count, total = re.match(rf"(?:only )?(none|{N}) of the ({N}) normal row", rest).groups()
    count = 0 if count == "none" else number(count)
    assert number(total) == len(values)
    if gap := re.search(rf"between ({N}) and ({N})", rest):
        assert number(gap[1]) < value < number(gap[2])
        assert count == values.between(number(gap[1]), number(gap[2]), inclusive="neither").sum()
        return "gap"
    assert count == (values.isna() if pd.isna(value) else values == value).sum()
    if usual := re.search(rf"\((all|{N}) ha(?:s|ve) (?:it )?(\S+)\)$", rest):
        assert equal_to(values, usual[2]).sum() == (
            len(values) if usual[1] == "all" else number(usual[1])
        )
    return "share"


def test_reasons_and_summaries_are_true():
    frame, _ = every_kind(800, 3)
    reasons = frame.outliers.explain("bad")
    for row, text in reasons.reason[reasons.features.str.len() > 0].items():
        check(text, frame, row)
        assert all(feature in text for feature in reasons.features[row])
    summary = frame.outliers.describe_subspace("bad", max_features=2).summary()
    examples = re.findall(r"- Row (\d+): (.*)", summary)
    assert examples
    for row, text in examples:
        check(text, frame, int(row))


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
    comparer, forms = Comparer(columns, ~frame.bad.to_numpy()), set()
    for _ in range(400 if rows < 1_000 else 100):
        row, features = rng.integers(48), rng.permutation(len(columns))[: rng.integers(1, 4)]
        forms.add(check(sentence(comparer.compare(row, features.tolist())), frame, row))
    assert forms >= {"outside", "gap", "tail", "share"}
