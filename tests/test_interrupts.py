"""Ctrl-C ends a call that would run for hours, again and again, and the interpreter lives on.

How fast it does so is measured by examples/benchmarks/responsiveness.py.
"""

import _thread
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from pandas_outlier._subspace import describe

SETUP = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import pandas_outlier, tables
from pandas_outlier._subspace.search import schedule
schedule.RESTARTS = 0  # Straight to CP-SAT, the one that would swallow the signal.
found = tables.shifted().outliers.describe_subspace("bad")
endless = {{"objective": "gap", "max_features": 10, "time_limit": None}}
"""
CALLS = [
    'tables.noise(50, 120, 12).iloc[:, 90:].outliers.describe_subspace("bad", **endless)',
    'tables.noise(3000, 200, 30).outliers.describe_subspace("bad", n_jobs=2, **endless)',
    "found.significance(10**6, time_limit=None, n_jobs=2)",
    'tables.noise(50, 120, 12).iloc[:, 90:].outliers.describe_subspace("bad", **endless)',
]
STILL_WORKS = 'print(tables.shifted().outliers.describe_subspace("bad").features, flush=True)'


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_in_a_script():
    script = SETUP + "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    for call in CALLS:
        script += f"try:\n print('started', flush=True)\n {call}\n"
        script += f"except KeyboardInterrupt:\n {STILL_WORKS}\n"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            for _ in CALLS:
                assert child.stdout.readline() == "started\n"
                time.sleep(2)
                child.send_signal(signal.SIGINT)
                assert child.stdout.readline() == "['c']\n"
            assert child.wait(60) == 0
        finally:
            child.kill()


def test_a_library_that_is_being_loaded_is_not_left_half_done(monkeypatch, request):
    # A shell's background job ignores SIGINT, and then nothing would be interrupted.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    interrupted, loaded = threading.Event(), threading.Event()

    def load():
        _thread.interrupt_main()
        interrupted.wait(60)
        loaded.set()

    monkeypatch.setattr(describe, "load_kernels", load)
    with pytest.raises(KeyboardInterrupt):
        describe.load_libraries(None, (10**6, 20), 3)
    interrupted.set()
    assert loaded.wait(60)


def test_in_a_jupyter_kernel():
    manager, client = start_new_kernel()

    def run(code, interrupt=False):
        client.execute(code, stop_on_error=False)
        if interrupt:
            time.sleep(2)
            manager.interrupt_kernel()
        reply = client.get_shell_msg(timeout=60)
        while reply["msg_type"] != "execute_reply":
            reply = client.get_shell_msg(timeout=60)
        return reply["content"].get("ename", "ok")

    try:
        assert run(SETUP) == "ok"
        for call in (CALLS[0], CALLS[1], CALLS[0]):
            assert run(call, interrupt=True) == "KeyboardInterrupt"
            assert run(STILL_WORKS) == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
