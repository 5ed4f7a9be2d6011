"""What was saved comes back exactly, and a save that fails loses nothing."""

import datetime as dt
import enum
import json
import os
import subprocess
import sys
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import pytest
import tables
from saved_models import KINDS, answers, fitted

import pandas_outlier
from pandas_outlier import load
from pandas_outlier._common import limits
from pandas_outlier._persist.node import Node
from pandas_outlier._persist.values import read_value, value_to_json, zone_to_json

LOADED = dict(zip(KINDS, ["RuleSet", "ClusterModel", "SubspaceModel", "Baseline"], strict=True))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    return load(path)


def test_a_fresh_process_answers_exactly_alike_and_saves_the_same_file(tmp_path):
    expected = []
    for kind in KINDS:
        model = fitted(kind)
        assert type(reloaded(model, tmp_path / kind)) is getattr(pandas_outlier, LOADED[kind])
        expected.append(answers(model))
    script = """
import json, saved_models, pandas_outlier
loaded = {kind: pandas_outlier.load(kind) for kind in saved_models.KINDS}
print(json.dumps([saved_models.answers(model) for model in loaded.values()]))
for kind, model in loaded.items():
    model.save(kind + " again")
"""
    here = Path(__file__).parent
    folders = here, here.parent, Path(pandas_outlier.__file__).parent.parent
    there = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=there)
    assert json.loads(printed) == expected
    for kind in KINDS:
        assert (tmp_path / f"{kind} again").read_bytes() == (tmp_path / kind).read_bytes()


def test_saved_rules_are_small_readable_and_name_no_other_level(path):
    found = fitted("rules")
    rules, text = reloaded(found, path), path.read_text()
    assert (rules.rules, rules.to_query()) == (found.rules, found.to_query())
    assert rules.to_sql("duckdb") == found.to_sql("duckdb")
    assert len(text) < 2_000
    assert all(str(rule) in text for rule in found.rules)
    assert "Graz" in text
    assert "Lisbon" not in text


def test_no_rules_and_no_description(path):
    frame = tables.noise(300, outliers=30)
    assert not reloaded(frame.outliers.describe_rules("bad"), path).match(frame).any()
    with pytest.raises(ValueError, match="save"):
        frame.outliers.describe_subspace("bad", objective="gap", min_gap=15).save(path)


def test_a_cluster_model_scores_as_the_frame_did(path):
    frame = tables.clustered()
    frame.loc[0, "cluster"], frame.loc[1, "cluster"] = "-1", "alone"
    with pytest.warns(pandas_outlier.OutlierWarning):
        selection, scores = frame.outliers.selectfeatures(), frame.outliers.score(ignore="outlier")
    model = reloaded(selection, path)
    pd.testing.assert_series_equal(model.score(frame), scores)
    pd.testing.assert_frame_equal(frame.outliers.interpret(model), selection.interpret())
    renamed = frame.rename(columns={"cluster": "segment"})
    pd.testing.assert_series_equal(model.score(renamed, cluster="segment"), scores)
    with pytest.warns(pandas_outlier.OutlierWarning, match="scored against its nearest cluster"):
        assert (model.score(renamed) == scores).mean() > 0.99
    assert model.score(frame[:0]).empty


def test_a_baseline_with_time_and_about(path):
    sales = tables.daily_sales(300).assign(staff=lambda frame: frame.index % 5)
    baseline = sales[sales.index % 300 < 290].outliers.fit(
        context="shop", time="day", about="sales"
    )
    new = sales[sales.index % 300 >= 290].eval("staff = 100")
    found = reloaded(baseline, path).find(new, top=9)
    pd.testing.assert_frame_equal(found, baseline.find(new, top=9), check_exact=True)
    assert set(found.column) == {"sales"}


OSLO = ZoneInfo("Europe/Oslo")
VALUES = [
    *[None, True, 1, 2**80, 1.0, -0.0, 5e-324, float("inf"), float("nan"), "1", "", "nan"],
    *["å\n\ud800", b"\xff", ("a", (1, None)), Decimal("1.10"), uuid.UUID(int=5), pd.NA, pd.NaT],
    *[np.float32(0.1), np.uint64(2**64 - 1), np.bool_(True), np.datetime64("2024-01-02")],
    *[dt.date(9999, 12, 31), dt.time(23, 59, 1, 5), dt.timedelta(-1, 3, 7)],
    dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=OSLO),
    pd.Timestamp("2024-01-01 00:00:00.000000001"),
    pd.Timestamp("2024-10-27 01:30", tz="UTC").tz_convert(OSLO),
    pd.Timestamp("2024-01-01 00:00-03:30"),
    *[pd.Timedelta(1), pd.Period("2024Q3"), pd.Period("2024-03-04", "W"), pd.Interval(0.5, 2)],
    pd.Interval(pd.Timestamp("2024"), pd.Timestamp("2025"), "left"),
]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_a_value_comes_back_in_its_own_type(value):
    back = read_value(Node(json.loads(json.dumps(value_to_json(value), allow_nan=False))))
    assert (type(back), str(back)) == (type(value), str(value))


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "-03:30", OSLO])
def test_odd_labels_levels_and_zones_survive_a_file(path, zone):
    frame = tables.noise(120, 3).drop(columns="bad")
    frame[3] = pd.cut(frame.a, 3)
    frame[4] = pd.date_range("2024-03", periods=120, tz="UTC").tz_convert(zone)
    frame[5] = 2**62 + frame.index % 7
    frame[6] = [dt.time(hour % 3) for hour in range(120)]
    frame.columns = [
        0,
        ("a", 1.5),
        pd.Timestamp("2024"),
        "å\ud800",
        4.5,
        dt.date(2024, 1, 1),
        "</b>",
    ]
    baseline = frame.outliers.fit()
    loaded = reloaded(baseline, path)
    assert list(map(repr, loaded.features)) == list(map(repr, frame.columns))
    for column in (4.5, dt.date(2024, 1, 1), "</b>"):
        about = frame[[0, column]].outliers.fit(about=column)
        assert reloaded(about, path).explain(frame[:9]).equals(about.explain(frame[:9]))


def test_a_zone_of_dateutil_is_saved_by_its_name():
    assert zone_to_json(dateutil.tz.gettz("Europe/Oslo")) == "Europe/Oslo"


def test_what_a_file_cannot_restore_is_refused(path):
    colors = list(enum.Enum("Color", "RED BLUE"))
    with pytest.raises(ValueError, match="cannot restore a Color.*astype"):
        tables.noise().assign(color=colors * 100).outliers.fit("bad").save(path)
    assert not path.exists()


@pytest.mark.parametrize("error", [OSError("disk full"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_save_leaves_the_old_file_and_no_other(path, monkeypatch, step, error):
    def fail(*_):
        raise error

    path.write_text("old")
    baseline = tables.noise().outliers.fit("bad")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(error)):
        baseline.save(path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX")
def test_a_link_and_the_permissions_stay(path):
    path.touch(0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path)
    tables.noise().outliers.fit("bad").save(str(link))
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert load(path).features == list("abcde")


@pytest.mark.skipif(sys.platform == "win32", reason="users and modes are POSIX")
def test_a_read_only_file_is_not_replaced():
    rules, user = fitted("rules"), os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        rules.save(path := Path(folder, "model.json"))
        path.write_text("old")
        path.chmod(0o444)
        path.parent.chmod(0o777)
        os.seteuid(user or 65_534)  # Root may write to any file, so it acts as "nobody".
        try:
            with pytest.raises(PermissionError, match="model.json"):
                rules.save(path)
        finally:
            os.seteuid(user)
        assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_the_size_limit_holds_both_ways(path, monkeypatch):
    baseline = tables.noise().outliers.fit("bad")
    baseline.save(path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        baseline.save(path.parent / "absent" / "model.json")
    monkeypatch.setattr(limits, "SAVED_BYTES", 1_000)
    for call in (baseline.save, load):
        with pytest.raises(ValueError, match="Too many bytes.*the limit is 1,000"):
            call(path)


def test_a_baseline_keeps_its_settings_and_how_many_rows_it_saw(path, monkeypatch):
    monkeypatch.setattr("pandas_outlier._monitor.history._MOST_ROWS", 600)
    baseline = tables.orders(1_500).outliers.fit(max_features=1)
    new = tables.orders(30, seed=1).assign(total=lambda frame: frame.total[::-1].to_numpy())
    loaded = reloaded(baseline, path)
    assert "kept from 1,500" in repr(loaded)
    assert loaded.explain(new).features.map(len).max() <= 1
    assert tables.orders(1_500).outliers.fit().explain(new).features.map(len).max() > 1
