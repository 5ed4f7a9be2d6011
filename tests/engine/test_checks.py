"""The contract that every check must meet, their catalogue, and what it takes to add one."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from check_examples import EXAMPLES, ROW

import pandas_outlier
from pandas_outlier._engine import checks
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
every_check = pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.name)
CATALOGUE = Path(__file__).parents[2] / "docs" / "checks.md"


@cache
def example(check):
    """Return the check's table, the options for it, and what `find` says of it."""
    assert check.name in EXAMPLES, f"Add a table for {check.name!r} to check_examples.py."
    frame, options = EXAMPLES[check.name]()
    return frame, options, frame.outliers.find(**options).sort_index()


def assert_same(found, expected, columns):
    pd.testing.assert_frame_equal(found.sort_index()[columns], expected[columns], rtol=1e-3)


@every_check
def test_it_decides_on_the_row_of_its_example(check, monkeypatch):
    """It objects to the cell, or else it confirms the cell with a width of 0."""
    (frame, options, found), judge, verdicts = example(check), check.judge, set()

    def watched(self, cells):
        scores = judge(self, cells)
        if type(self) is check:
            objects = scores.score > (0 if check.is_exact else CLEAR_AMONG_ALL)
            verdicts.update(cells.positions[objects | (scores.width == 0)])
        return scores

    monkeypatch.setattr(check, "judge", watched)
    frame.outliers.find(**options)
    assert ROW in verdicts
    assert ROW in found.index


@every_check
def test_row_order_changes_nothing(check):
    frame, options, found = example(check)
    shuffled = frame.sample(frac=1, random_state=1).outliers.find(**options)
    assert_same(shuffled, found, ["column", "reason", "evidence"])


def test_row_order_changes_nothing_among_rows_that_differ_only_in_sign():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4_500)
    half = pd.DataFrame({"x": x, "y": x + rng.standard_t(4, len(x))})
    half.loc[0] = [2, -30]
    frame = pd.concat([half, -half], ignore_index=True)
    shuffled = frame.sample(frac=1, random_state=1).outliers.find()
    assert_same(shuffled, frame.outliers.find().sort_index(), ["column", "reason", "evidence"])


@every_check
def test_column_order_changes_nothing(check):
    frame, options, found = example(check)
    assert_same(frame.iloc[:, ::-1].outliers.find(**options), found, ["column", "evidence"])


@every_check
def test_units_change_nothing(check):
    frame, options, found = example(check)
    amounts = frame.select_dtypes(float)
    converted = frame.assign(**amounts.where(amounts == -999, (100 * amounts).round(6)))
    # The evidence of a violation is only a rank, which grows with the miss in recorded digits.
    compared = ["column", "kind" if check.is_exact else "evidence"]
    assert_same(converted.outliers.find(**options), found, compared)


@every_check
def test_a_column_without_values_changes_nothing(check):
    frame, options, found = example(check)
    padded = frame.assign(no_number=np.nan, no_text=None, no_date=pd.NaT)
    assert_same(padded.outliers.find(**options), found, ["column", "reason"])


@every_check
def test_it_says_nothing_of_the_values_in_a_batch_that_has_none(check):
    frame, options, _ = example(check)
    blank = {
        name: frame[name].mask(frame.index >= 0) for name in frame if name not in options.values()
    }
    found = frame[:-20].outliers.fit(**options).find(frame.assign(**blank)[-20:])
    assert set(found.kind) <= {"missing"}


@every_check
def test_the_catalogue_has_its_description_and_its_sentence(check):
    text = CATALOGUE.read_text(encoding="utf-8")
    section = " ".join(
        text.partition(f"\n### {check.name.capitalize()}\n")[2].split("\n#")[0].split()
    )
    assert section.startswith(check.description)
    assert section.partition(" > ")[2] == example(check)[2].reason[ROW]


def test_names_are_distinct_and_the_catalogue_lists_no_others():
    lines = CATALOGUE.read_text(encoding="utf-8").splitlines()
    listed = sorted(line.removeprefix("### ").lower() for line in lines if line.startswith("### "))
    assert listed == sorted(check.name for check in checks.CHECKS) == sorted(EXAMPLES)


TOY_CHECK = """
from dataclasses import dataclass
import numpy as np
from pandas_outlier._engine.checks.exact import ExactCheck
from pandas_outlier._engine.findings.finding import Topic

@dataclass(frozen=True, eq=False, kw_only=True)
class EvenCheck(ExactCheck):
    name = "even"
    description = "Is the number odd, where nearly all are even?"

    @classmethod
    def fit(cls, training, targets):
        for j in training.numbers(targets):
            is_odd = training.raw.values(j) % 2 == 1
            if is_odd.mean() < 0.01:
                yield cls(target=j, n_judged=len(is_odd), n_violations=int(is_odd.sum()))

    def violations(self, cells):
        return cells.values(self.target) % 2 == 1

    def words(self, cells, i, describer):
        topic = Topic(self.target, "odd", "{name} is odd")
        return {"words": "{name} is {value}, which is odd.", "topics": (topic,)}

    def law(self, names):
        return self.stated(f"{names[self.target]} is even")
"""
USE = """
import numpy as np, pandas as pd, pandas_outlier
frame = pd.DataFrame({"shoes": 2 * np.random.default_rng(0).integers(10, 90, 300)})
frame.loc[7, "shoes"] = 51
print(frame.outliers.find().reason[7])
print(frame.outliers.report().issues.key[0])
print(frame.outliers.fit().summary())
"""


def test_a_new_check_is_one_file_and_one_line(tmp_path):
    package = shutil.copytree(Path(pandas_outlier.__file__).parent, tmp_path / "pandas_outlier")
    (package / "_engine/checks/even.py").write_text(TOY_CHECK, encoding="utf-8")
    registry, opening = package / "_engine/checks/__init__.py", "_REGISTERED = (\n"
    text = registry.read_text(encoding="utf-8")
    registry.write_text(text.replace(opening, f'{opening}"even:EvenCheck",\n'), encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, text=True)
    assert printed.startswith("shoes is 51, which is odd.\nshoes: odd\n")
    assert "- shoes is even, in 299 of 300 rows." in printed
