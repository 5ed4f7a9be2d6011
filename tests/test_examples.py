import json
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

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
        ("kmeans_chain.py", "would leave the top 3"),
        ("clean_table.py", "kg is as if multiplied by 1,000: 60 rows"),
        ("dbscan_chain.py", "Row 121: The model flags it for"),
        ("isolation_forest.py", "Row 461: area error is 542.2"),
    ],
)
@pytest.mark.filterwarnings("ignore:Filler", "ignore:Categories", "ignore:Cast")
def test_scripts(run, script, expected):
    assert expected in run(script)


def test_recall_writes_the_faulty_cars(run, tmp_path):
    run("recall.py", "--demo", tmp_path)
    faulty, listed = pd.read_csv(tmp_path / "fleet.csv")[:12], pd.read_csv(tmp_path / "recall.csv")
    first = listed[list(faulty)][:12].sort_values("vin", ignore_index=True)
    pd.testing.assert_frame_equal(first, faulty)
    assert listed["rank"].tolist() == list(range(1, 51))
    assert listed.reason[:12].str.contains("torque_nm").all()


def test_the_daily_job_always_writes_its_files_and_sends_what_fails(run, tmp_path, monkeypatch):
    printed = run("daily_job.py")
    assert "job would exit with 1" in printed
    assert "accepted, it would exit with 0" in printed
    server = MagicMock()
    monkeypatch.setattr("smtplib.SMTP", server)
    monkeypatch.setenv("SMTP_HOST", "mail.invalid")
    monkeypatch.setenv("MAIL_TO", "team@mail.invalid")
    paths = tmp_path / "baseline.json", tmp_path / "today.csv", tmp_path / "out"
    history = tables.noise(500).drop(columns="bad")
    history.outliers.fit().save(paths[0])
    row = history[:1].assign(c=0)
    for text, code, verdict, words in [
        (row.to_csv(index=False), 0, "pass", "today.csv"),
        (row.assign(c=77.7).to_csv(index=False), 0, "warn", "77.7"),
        (row.drop(columns="c").to_csv(index=False), 1, "fail", "c is absent"),
        ("", 1, "fail", "There are no rows"),
        ('a,"<b', 2, None, "could not be judged"),
    ]:
        paths[1].write_text(text)
        with pytest.raises(SystemExit, match=str(code)):
            run("daily_job.py", *paths)
        assert json.loads((paths[2] / "result.json").read_text())["verdict"] == verdict
        assert words in (paths[2] / "report.html").read_text(encoding="utf-8")
    sent = server.return_value.__enter__.return_value.send_message.call_args_list
    names = [next(call.args[0].iter_attachments()).get_filename() for call in sent]
    assert names == ["report.html"] * 3


def test_the_notebook_runs_and_shows_its_views():
    notebook = NotebookClient(nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    views = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("pdo-headline" in view and "<img" in view for view in views) == 3
