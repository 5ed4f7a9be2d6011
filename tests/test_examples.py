import runpy
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import tables
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_quickstart_does_its_jobs_and_draws_the_picture(run, tmp_path):
    printed = run("quickstart.py", tmp_path / "wine.png")
    assert "set all 5 outliers apart" in printed
    assert "Row 40: ash is 23.1" in printed
    assert "distance_2" in printed
    assert (tmp_path / "wine.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("kmeans_chain.py", "area error"),
        ("dbscan_chain.py", "flavanoids is 5.08; normal rows have 0.34 to"),
        ("isolation_forest.py", "Row 461: area error is 542.2"),
    ],
)
def test_scripts(run, script, expected):
    assert expected in run(script)


def test_recall_writes_the_faulty_cars(run, tmp_path):
    run("recall.py", "--demo", tmp_path)
    expected = pd.read_csv(tmp_path / "fleet.csv")[:12]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "recall.csv"), expected)


def test_the_daily_job_fails_only_if_there_are_reasons(run, tmp_path):
    assert "alcohol is 135.6" in run("daily_job.py")
    paths = [tmp_path / name for name in ("baseline.json", "today.csv", "reasons.csv")]
    history = tables.noise(500).drop(columns="bad")
    history.outliers.fit().save(paths[0])
    for status, value in enumerate([0, 99]):
        history[:1].assign(c=value).to_csv(paths[1], index=False)
        with pytest.raises(SystemExit, match=str(status)):
            run("daily_job.py", *paths)
        assert pd.read_csv(paths[2]).column.tolist() == ["c"] * status


def test_the_notebook_runs_and_shows_its_views():
    notebook = NotebookClient(nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    views = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("pdo-headline" in view and "<img" in view for view in views) == 3
