"""`python -m soak [KILLS] [JOB…]`, in tests/, kills processes at work and checks what they leave in the database."""

import os
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from kestrel.transcripts.events import EVENT

from . import benchmarks, chats, imports, readings, store_tools
from .killing import FORK

# Each job, and how many kills it makes by default.
JOBS = {
    "chats": (chats.soak, 200),
    "own-store": (partial(store_tools.soak, store_tools.HARBOUR_BIKES), 100),
    "built-in-store": (partial(store_tools.soak, store_tools.KESTREL_SUPPLY), 100),
    "imports": (imports.soak, 60),
    "readings": (readings.soak, 100),
    "benchmarks": (benchmarks.soak, 40),
}
LATE_IMPORTS = ("httpcore2", "jsonpatch", "openai.resources", "kestrel.transcripts.formats.importers.detection")


def run_in_folder(job, kills, folder):
    """Run a job with a folder as its home, and with none of the user's keys or proxies."""
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=folder, KESTREL_HOME=f"{folder}/kestrel")
    os.environ["SSL_CERT_DIR"] = folder  # Loading certificates would take most of a process's short life.
    job(kills, Path(folder))


def main(arguments):
    kills = int(arguments.pop(0)) if arguments and arguments[0].isdigit() else None
    if not set(arguments) <= set(JOBS):
        sys.exit(f"The jobs are {', '.join(JOBS)}.")

    # These are done once, and not in every child.
    EVENT.rebuild()
    for module in LATE_IMPORTS:
        import_module(module)

    for name in arguments or JOBS:
        job, default_kills = JOBS[name]
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            # A job's checks start threads, which would not survive the next job's forks.
            process = FORK.Process(target=run_in_folder, args=(job, kills or default_kills, folder))
            process.start()
            process.join()
        if process.exitcode:
            sys.exit(f"The job {name} failed.")


main(sys.argv[1:])
