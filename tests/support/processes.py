"""Real child processes that start quickly, because each is forked from one that has already imported Kestrel."""

import os
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from pkgutil import iter_modules
from subprocess import CompletedProcess

from kestrel.tui import cli
from kestrel.tui.__main__ import main

CONTEXT = get_context("forkserver")
CLI_MODULES = [module.name for module in iter_modules(cli.__path__, "kestrel.tui.cli.")]
CONTEXT.set_forkserver_preload([*CLI_MODULES, "openai.resources", "httpcore2", "typer.rich_utils"])


def in_a_process(function, *arguments, stdin=b""):
    """It has this process's environment and working folder."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(stdin)
        child = CONTEXT.Process(target=enter, args=(dict(os.environ), streams, function, arguments))
        child.start()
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
