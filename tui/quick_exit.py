"""End the process without freeing its modules and objects one by one, which can take over a tenth of a second."""

import atexit
import os
import sys
from contextlib import suppress

ENGINE_MODULE = "kestrel.agents.workspace"


def arrange_quick_exit(status: int) -> None:
    """Have the process end as soon as its threads and exit handlers have finished.

    A command that never loaded the engine has little to free, and exits as usual. So does one that has run a user's
    code, because only the usual exit closes the files that such code leaves open.
    """
    if ENGINE_MODULE not in sys.modules:
        return
    from ..policies.loading.code import has_run_user_code
    from ..transcripts.storage.database import TrackedConnection

    if not has_run_user_code():
        TrackedConnection.close_all()
        atexit.register(finish_exit, status)


def finish_exit(status: int) -> None:
    """Run the other exit handlers, flush the output and end the process."""
    atexit.unregister(finish_exit)  # Otherwise the next line would call this function again.
    atexit._run_exitfuncs()  # The newest handler runs first, so none of the others has run yet.
    with suppress(OSError):  # The usual exit then reports the output that could not be written.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)
