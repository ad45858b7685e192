"""Measures of a turn, and of the benchmark's runner."""

import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from subprocess import PIPE

from ratios import HERE, KESTREL, PEERS, figures, ratio


def turn(url, home):
    """The programs take turns, so that a machine which slows down does so for all."""

    def cpu(process):
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    programs = {"kestrel": sys.executable, "bare": sys.executable, "openai_agents": PEERS, "langgraph_swarm": PEERS}
    with ExitStack() as stack:
        commands = ([python, HERE / "turns.py", name, url, home] for name, python in programs.items())
        processes = [stack.enter_context(subprocess.Popen(one, stdin=PIPE, stdout=PIPE, text=True)) for one in commands]
        rounds = [list(map(cpu, processes)) for _ in range(125)]
    ours, bare, agents, langgraph = map(statistics.median, zip(*rounds[75:], strict=True))
    ratio("CPU for a turn, to bare HTTP and JSON", ours, bare, 1.4)
    ratio("CPU for a turn, to openai-agents", ours, agents, 0.2)
    ratio("CPU for a turn, to langgraph-swarm", ours, langgraph, 0.1)


def attempts(url, home):
    def peak_memory(count):
        command = [*KESTREL, "bench", "questions", "--arch", "single", "--count", str(count), "--repeats", "1"]
        process = subprocess.Popen(
            [*command, "--concurrency", "64", "--model", "brief", "--base-url", url],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, _, usage = os.wait4(process.pid, 0)
        report = figures(*KESTREL, "bench", "report", "--json")
        assert report["graded"] == len({one["session"] for one in report["attempts"]}) == count, "attempts were lost"
        return usage.ru_maxrss

    ratio("memory for 5,000 attempts, 64 at once, to 500", peak_memory(5000), peak_memory(500), 1.25, "MB", 1e-3)
