"""A program written against a release keeps working: names, defaults, positions and columns.

released_interface.txt lists every public member. Lines may be added to it, and never changed.
"""

import dataclasses
import inspect
from pathlib import Path

import pytest
import tables

import pandas_outlier

RELEASED = (Path(__file__).parent / "released_interface.txt").read_text().splitlines()


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line.partition("(")[0])
def test_a_released_call_means_what_it_did(line):
    path, bracket, parameters = line.partition("(")
    owner, _, name = path.partition(".")
    assert owner in pandas_outlier.__all__
    member = getattr(pandas_outlier, owner)
    member = getattr(member, name) if name else member
    if not bracket:
        assert isinstance(member, property)
        return
    released = {}
    exec(f"def call({parameters}: pass", released)
    before = inspect.signature(released["call"]).parameters
    now = {key: p for key, p in inspect.signature(member).parameters.items() if key != "self"}
    for position, old in enumerate(before.values()):
        assert old.default is old.empty or now[old.name].default == old.default
        if old.kind is not old.KEYWORD_ONLY:
            assert (list(now)[position], now[old.name].kind) == (old.name, old.kind)
    assert all(now[added].default is not inspect.Parameter.empty for added in now.keys() - before)


def test_the_released_classes():
    assert issubclass(pandas_outlier.OutlierWarning, UserWarning)
    fields = [field.name for field in dataclasses.fields(pandas_outlier.Subspace)]
    assert fields == ["features", "radius", "margin", "outliers"]
    assert isinstance(tables.shifted().outliers, pandas_outlier.OutlierAccessor)


def test_the_released_result_columns():
    known, clusters = tables.shifted().outliers, tables.clustered().outliers
    found, selection = known.describe_subspace("bad"), clusters.selectfeatures(n_out=1)
    long = "cluster outlier rank feature value level center spread distance"
    reasons = (
        "rank column value expected low high level peers n_peers n_alike kind evidence clear reason"
    )
    members = (
        "status objective bound features k_normal k_outlier gap explained unexplained contested "
        "settings runtime subspaces"
    )
    for result, columns in [
        (known.explain("bad"), "features strength reason"),
        (known.all_subspaces("bad"), "features radius k_normal k_outlier gap margin"),
        (known.find(ignore="bad"), reasons),
        (known.explain("bad", layout="long"), reasons),
        (known.report("bad").patterns, "pattern rows labels"),
        (known.report("bad").cells, "position column found cause repairable suggested pattern"),
        (known.report("bad").overall, "column kind evidence reason"),
        (
            known.explain_model(lambda rows: rows.c, top=1),
            "features changes score score_after cleared reason",
        ),
        (known.describe_rules("bad").to_frame(), "rule outliers normal precision lift only_here"),
        (selection.profile(), "cluster rank feature center others level direction"),
        (found.to_frame(), "role neighbors_1"),
        (
            found.tradeoff(),
            "max_contested features radius gap explained contested precision recall status",
        ),
        (selection.to_dict(), "heuristic clusters noise"),
        (found.to_dict(), members),
        (found.to_dict()["subspaces"][0], "features radius margin outliers"),
        (selection.interpret(), "feature_1 distance_1"),
        (selection.interpret(layout="wide"), "a b c"),
        (selection.interpret(layout="long"), long),
    ]:
        assert list(result) == columns.split()
    assert list(selection.features) == list(selection.scores) == [1]
    assert clusters.score(ignore="outlier").name == "outlier"
    assert found.match(tables.shifted()).name == "match"


def test_settings_hold_every_keyword_of_the_call():
    known = tables.shifted().outliers
    keywords = inspect.signature(known.describe_subspace).parameters
    assert known.describe_subspace("bad").settings.keys() >= keywords.keys()
