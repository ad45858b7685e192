"""A command that has loaded the engine ends at once, and still does all that an ordinary exit would."""

import subprocess
import sys

import pytest

from kestrel.agents.home import data_folder


def run_after(preamble, *arguments):
    program = f"{preamble}\nfrom kestrel.tui.__main__ import main\nmain()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("arguments", "status"), [(["ask", "Hello"], 0), (["ask", "--case", "no-such-case"], 2)])
def test_the_status_is_kept_and_the_database_is_closed(arguments, status):
    done = run_after("class Kept:\n    def __del__(self): print('freed')\nkept = Kept()", *arguments)
    assert (done.returncode, "freed" in done.stdout) == (status, False)
    assert [path.name for path in data_folder().glob("sessions.db*")] == ["sessions.db"]


def test_threads_finish_and_then_each_exit_handler_runs_once_with_its_output():
    preamble = """
import atexit, threading
atexit.register(print, "handler", end="")
threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()"""
    done = run_after(preamble, "ask", "Hello")
    assert done.stdout.splitlines()[-2:] == ["thread", "handler"]


def test_output_that_cannot_be_written_is_a_failure(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    preamble = "import atexit, os; atexit.register(lambda: (print('lost'), os.close(1)))"
    done = run_after(preamble, "ask", "Hello")
    assert done.returncode != 0
    assert "Bad file descriptor" in done.stderr
