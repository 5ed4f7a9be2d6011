"""The public interface changes only on purpose.

released_interface.txt is a snapshot of every public name, signature and result column. When a
change to it is intended, give any break its upgrade step in docs/changelog.md, and regenerate the
snapshot with `python tests/test_released_interface.py`.
"""

import dataclasses
import inspect
from pathlib import Path

import tables

import pandas_outlier

SNAPSHOT = Path(__file__).with_name("released_interface.txt")


def signature_of(function):
    """Return the parameters with their defaults, without `self` and annotations."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def public_members():
    for name in pandas_outlier.__all__:
        owner = getattr(pandas_outlier, name)
        if not inspect.isclass(owner):
            yield name + signature_of(owner)
        elif not issubclass(owner, Warning):
            fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
            for member in dict.fromkeys([*(field.name for field in fields), *dir(owner)]):
                if not member.startswith("_"):
                    value = getattr(owner, member, None)
                    parameters = signature_of(value) if inspect.isfunction(value) else ""
                    yield f"{name}.{member}{parameters}"


def result_columns():
    known, clusters = tables.shifted().outliers, tables.clustered().outliers
    description, selection = known.describe_subspace("bad"), clusters.selectfeatures(n_out=1)
    report = known.report("bad")
    results = {
        "explain()": known.explain("bad"),
        "explain(layout='long')": known.explain("bad", layout="long"),
        "find()": known.find(ignore="bad"),
        "explain_model()": known.explain_model(lambda rows: rows.c, top=1),
        "find_similar()": known.find_similar("bad"),
        "all_subspaces()": known.all_subspaces("bad"),
        "Report.issues": report.issues,
        "Report.cells": report.cells,
        "Report.fixes": report.fixes,
        "Report.columns": report.columns,
        "Report.to_dict()": report.to_dict(),
        "RuleDescription.to_frame()": known.describe_rules("bad").to_frame(),
        "SubspaceDescription.to_frame()": description.to_frame(),
        "SubspaceDescription.tradeoff()": description.tradeoff(),
        "SubspaceDescription.to_dict()": description.to_dict(),
        "SubspaceDescription.to_dict()['subspaces'][0]": description.to_dict()["subspaces"][0],
        "FeatureSelection.profile()": selection.profile(),
        "FeatureSelection.to_dict()": selection.to_dict(),
        "FeatureSelection.features": selection.features,
        "FeatureSelection.rules": selection.rules,
        "FeatureSelection.scores": selection.scores,
        "interpret()": selection.interpret(),
        "interpret(layout='wide')": selection.interpret(layout="wide"),
        "interpret(layout='long')": selection.interpret(layout="long"),
        "score()": [clusters.score(ignore="outlier").name],
        "SubspaceDescription.match()": [description.match(tables.shifted()).name],
        "SubspaceDescription.score()": [description.score(tables.shifted()).name],
    }
    for call, result in results.items():
        yield f"{call} gives: {', '.join(map(str, result))}"


def interface():
    return [*public_members(), *result_columns()]


def test_the_interface_is_that_of_the_snapshot():
    assert interface() == SNAPSHOT.read_text(encoding="utf-8").splitlines(), __doc__


def test_the_warning_class_and_the_accessor():
    assert issubclass(pandas_outlier.OutlierWarning, UserWarning)
    assert isinstance(tables.shifted().outliers, pandas_outlier.OutlierAccessor)


def test_settings_hold_every_keyword_of_the_call():
    known = tables.shifted().outliers
    keywords = inspect.signature(known.describe_subspace).parameters
    assert known.describe_subspace("bad").settings.keys() >= keywords.keys()


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(interface()) + "\n", encoding="utf-8")
