"""`python tests/speed PEERS_PYTHON [MEASURE…]` prints each ratio beside its target. docs/speed.md has the method."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

from engine import attempts, turn
from growth import growth
from ratios import HERE, KESTREL, figures, ratio
from runners import runners
from starting import commands, start
from terminal import running

STRANGE_LETTERS = [chr(code) for code in (*range(0x3B1, 0x3C9), *range(0x430, 0x460), *range(0x561, 0x580))]


def keys(url, home):
    def p95(terminal, presses):
        dice, seconds = random.Random(0), []
        for key, drawn in presses:
            terminal.watch(dice.uniform(0.05, 0.2))
            seconds.append(terminal.until(drawn, key))
        return statistics.quantiles(seconds, n=20)[-1]

    letters = [(letter, letter) for letter in STRANGE_LETTERS]
    with running(*KESTREL, "--model", "endless", "--base-url", url) as terminal:
        terminal.until("Handoffs")
        terminal.watch(3)
        idle = p95(terminal, letters)
        terminal.until("Streaming", "\r")
        ratio("key to echo while one lane streams, to idle (p95)", p95(terminal, letters), idle, 3)
    Path(home, "config.toml").write_text("[defaults]\nparallel = 32\n")
    moves = [("\x1b[C", f"▸ {name}") for name in ("skills", "subagents", "handoffs", "router", "single")] * 16
    with running(*KESTREL, "--model", "endless", "--base-url", url) as terminal:
        terminal.until("Handoffs")
        terminal.until("hello", "hello")
        terminal.until("Streaming", "\x07")
        terminal.watch(1)
        busy = p95(terminal, moves)
        terminal.until("cancelled", "\x1b")
        terminal.watch(2)
        idle = p95(terminal, moves)
        ratio("key to echo while five lanes stream, to idle (p95)", busy, idle, 3)

        # Pick every architecture and a second model, and let all their calls run at once.
        for drawn, typed in (("Lanes", "l"), ("15 lanes", "a"), ("Each model", "m"), ("as for", "\x1b[F\r")):
            terminal.until(drawn, typed)
            terminal.watch(0.3)
        for drawn, typed in (("● endless-2", "endless-2\r"), ("30 lanes", "\r"), ("of 30 lanes", "\r")):
            terminal.until(drawn, typed)
            terminal.watch(0.3)
        terminal.watch(3)
        moves = [("\x1b[B", "▸ single · endless-2"), ("\x1b[A", "▸ single · endless ")] * 40
        ratio("key to echo while 30 lanes stream, to five idle (p95)", p95(terminal, moves), idle, 3)


def session(url, home):
    got = figures(sys.executable, HERE / "screens.py", "long_session", url)
    ratio("opening 1,000 turns, to 15", got["open 1000"], got["open 15"], 1.5)
    ratio("seeking in 1,000 turns, to 15", got["seek 1000"], got["seek 15"], 1.5)
    ratio("database after 100 turns, to 1 MB", got["bytes 100"], 10**6, 1, "kB", 1e-3)
    ratio("database after 1,000 turns, to 100", got["bytes 1000"], got["bytes 100"], 11, "kB", 1e-3)
    ratio("memory after 1,000 turns, to 10", got["memory 1000"], got["memory 10"], 1.5, "MB", 1e-3)


def sessions(url, home):
    got = figures(sys.executable, HERE / "screens.py", "many_sessions", url)
    for key, name in (("list", "the list"), ("common", "a common word"), ("rare", "a rare word")):
        ratio(f"{name} in 10,000 sessions, to 100", got[f"{key} 10000"], got[f"{key} 100"], 2)


def imports(url, home):
    dice = random.Random(0)
    words = (HERE.parents[1] / "README.md").read_text().split()

    def exchange():
        call = {"id": "a", "function": {"name": "look_up", "arguments": "{}"}}
        question, result, reply = (" ".join(dice.choices(words, k=length)) for length in (20, 60, 50))
        yield {"role": "user", "content": question}
        yield {"role": "assistant", "tool_calls": [call]}
        yield {"role": "tool", "content": result}
        yield {"role": "assistant", "content": reply}

    def run(count):
        path = Path(home, f"{count}.jsonl")
        with path.open("w") as file:
            for _ in range(count):
                print(json.dumps({"messages": [message for _ in range(3) for message in exchange()]}), file=file)
        process = subprocess.Popen([*KESTREL, "import", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss

    (small_cpu, small_memory), (large_cpu, large_memory) = run(1000), run(10000)
    ratio("CPU to import 10,000 conversations, to 1,000", large_cpu, small_cpu, 12, "s", 1)
    ratio("memory to import 10,000 conversations, to 1,000", large_memory, small_memory, 1.25, "MB", 1e-3)


for name in list(os.environ):
    if name.startswith(("KESTREL_", "OPENAI_", "LANG", "TEXTUAL", "PYTHONDONT")) or name.endswith("_API_KEY"):
        del os.environ[name]
os.environ |= {"no_proxy": "127.0.0.1", "LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
with subprocess.Popen([sys.executable, HERE / "server.py"], stdout=PIPE, text=True) as server:
    try:
        url = server.stdout.readline().strip()
        for measure in (turn, start, commands, keys, session, sessions, attempts, runners, imports, growth):
            if measure.__name__ in (sys.argv[2:] or [measure.__name__]):
                with tempfile.TemporaryDirectory() as home:
                    os.environ |= {"KESTREL_HOME": home, "HOME": home}
                    Path(home, "config.toml").write_text("[defaults]\nparallel = 8\n")
                    measure(url, home)
    finally:
        server.kill()
