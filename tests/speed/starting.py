"""Measures of how long the app and the commands take to start."""

import os
import statistics
import subprocess
import sys

from ratios import KESTREL, figures, ratio
from terminal import running

QUESTION = "What does 8 kg to zone 5 cost?"
HIDE_CURSOR = "\x1b[?25l"  # Textual sends this once the terminal has stopped echoing keys by itself.
LIBRARIES = "import filelock, sqlite_utils, typer; from pydantic import TypeAdapter; TypeAdapter(int)"
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Ready")
Empty().run()
"""


def medians(times, *trials):
    """Run the trials in turn, and return each one's median. A first round, which compiles bytecode, is left out."""
    rounds = [[trial() for trial in trials] for _ in range(times + 1)]
    return [statistics.median(seconds) for seconds in zip(*rounds[1:], strict=True)]


def start(url, home):
    def empty_app():
        with running(sys.executable, "-c", EMPTY_APP) as terminal:
            return terminal.until("Ready")

    def seconds_until(drawn, typing, after):
        with running(*KESTREL) as terminal:
            return terminal.until(after) + terminal.until(drawn, typing)

    echo, empty = medians(21, lambda: seconds_until("ж", "ж", after=HIDE_CURSOR), empty_app)
    ratio("first frame that echoes a key, to an empty Textual app", echo, empty, 1.5)
    at_once, patient = medians(
        7,
        lambda: seconds_until("Right", f"{QUESTION}\r", after=HIDE_CURSOR),
        lambda: seconds_until("Right", f"{QUESTION}\r", after="Handoffs"),
    )
    # The two do the same work, so the target only leaves room for noise.
    ratio("reply to a message sent at once, to once all is drawn", at_once, patient, 1.1)


def commands(url, home):
    def cpu_of(*command):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime

    session = figures(*KESTREL, "ask", QUESTION, "--json")["session"]
    libraries, sessions, show, ask = medians(
        31,
        lambda: cpu_of(sys.executable, "-c", LIBRARIES),
        lambda: cpu_of(*KESTREL, "sessions"),
        lambda: cpu_of(*KESTREL, "show", session),
        lambda: cpu_of(*KESTREL, "ask", QUESTION),
    )
    # Each target is half of what version 0.8 took.
    ratio("CPU of `sessions`, to importing its libraries", sessions, libraries, 1.8)
    ratio("CPU of `show`, to importing them", show, libraries, 1.8)
    ratio("CPU of an offline `ask`, to importing them", ask, libraries, 2)
