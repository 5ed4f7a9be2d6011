import pytest


@pytest.fixture(autouse=True)
def write_files_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
