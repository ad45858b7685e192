"""Measures of how long the app and the commands take to start."""

import statistics
import sys

from ratios import KESTREL, ratio
from terminal import running

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Ready")
Empty().run()
"""


def start(url, home):
    def first_frame(text, *command):
        with running(*command) as terminal:
            return terminal.until(text)

    pairs = [
        (first_frame("Handoffs", *KESTREL), first_frame("Ready", sys.executable, "-c", EMPTY_APP)) for _ in range(21)
    ]
    ratio("first frame, to an empty Textual app", *map(statistics.median, zip(*pairs, strict=True)), 1.5)
