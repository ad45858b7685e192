"""Real child processes that start quickly, because each is forked from one that has already imported Kestrel."""

import os
import sys
import tempfile
from multiprocessing import forkserver, get_context
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

from kestrel.tui.__main__ import main

CONTEXT = get_context("forkserver")
CONTEXT.set_forkserver_preload(["support.preload"])


def start_process(function, arguments, streams):
    """It has this process's environment and working folder, and three files for its standard streams."""
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):  # The server needs it to find `support`.
        forkserver.ensure_running()
    child = CONTEXT.Process(target=enter, args=(dict(os.environ), streams, function, arguments))
    child.start()
    return child


def in_a_process(function, *arguments, stdin=b""):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(stdin)
        child = start_process(function, arguments, streams)
        child.join()
        return CompletedProcess(arguments, child.exitcode, streams[1].read_bytes(), streams[2].read_bytes())


def enter(environment, streams, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    function(*arguments)


def command(*arguments):
    sys.argv = ["kestrel", *map(str, arguments)]
    main()
