"""A call changes nothing around it, and asks little of its surroundings."""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
import sklearn
import tables
from answers import METHODS, every_method

import pandas_outlier


def test_the_global_random_state_is_left_alone():
    before = np.random.get_state()[1:3]  # noqa: NPY002
    for answer in METHODS:
        answer(tables.two_causes(100))
    tables.clustered().outliers.selectfeatures(heuristic="pred_outlier")
    assert all(map(np.array_equal, before, np.random.get_state()[1:3]))  # noqa: NPY002


@every_method
@pytest.mark.parametrize("progress", [None, True])
def test_any_stderr_will_do(answer, progress, monkeypatch):
    closed, frame = io.StringIO(), tables.shifted(60, 3)
    closed.close()
    expected = answer(frame)
    for stderr in (None, closed, SimpleNamespace(write=len, flush=int)):
        monkeypatch.setattr(sys, "stderr", stderr)
        assert answer(frame, progress=progress) == expected


def test_scikit_learns_settings_change_no_answer_and_stay_as_they_are():
    frame = tables.shifted(60, 3)
    expected = [answer(frame) for answer in METHODS]
    with sklearn.config_context(transform_output="pandas", enable_metadata_routing=True):
        before = sklearn.get_config()
        assert [answer(frame) for answer in METHODS] == expected
        frame.outliers.explain_model(lambda rows: rows.c, top=1)
        assert sklearn.get_config() == before


def test_a_clone_imports_without_being_installed(tmp_path):
    shutil.copytree(Path(pandas_outlier.__file__).parent, tmp_path / "pandas_outlier")
    script = (
        "import importlib.metadata as m, pandas; m.Distribution.from_name = None; "
        "import pandas_outlier; print(pandas_outlier.__file__)"
    )
    child = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert str(tmp_path) in child.stdout, child.stderr


def test_a_label_that_the_font_lacks_leaks_no_warning(recwarn):
    page = (
        tables.shifted().rename(columns={"c": "温度"}).outliers.describe_subspace("bad").to_html()
    )
    assert "温度" in page
    assert not recwarn.list


def test_an_old_matplotlib_gives_a_page_without_pictures(monkeypatch):
    monkeypatch.setattr(matplotlib, "__version_info__", (3, 9, 4))
    result = tables.shifted().outliers.describe_subspace("bad")
    assert "<img" not in result.to_html()
    with pytest.raises(ImportError, match="matplotlib 3.10 or later"):
        result.plot()
