"""What every measure uses: the programs to run, and the line that shows a ratio."""

import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

HERE = Path(__file__).parent
KESTREL = [sys.executable, "-m", "kestrel.tui"]
PEERS = sys.argv[1]


def figures(*command):
    return json.loads(subprocess.run(command, stdout=PIPE, check=True).stdout)


def ratio(name, ours, theirs, target, unit="ms", scale=1000):
    verdict = "ok" if ours / theirs <= target else "MISSED"
    print(f"{name:<54}{ours / theirs:6.2f}×  {verdict:<6} at most {target:<5g}", end="")
    print(f"{ours * scale:,.1f} against {theirs * scale:,.1f} {unit}", flush=True)
