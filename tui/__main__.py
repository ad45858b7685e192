"""The entry point of the `kestrel` command, which can also be run as `python -m kestrel.tui`."""

import gc
import os

from .garbage_collection import GC_THRESHOLDS, exempt_from_gc
from .quick_exit import arrange_quick_exit


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    # To find its plugins, pydantic would read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with exempt_from_gc():
        from .cli import run

    try:
        run()
    except SystemExit as request:
        if isinstance(request.code, int):
            arrange_quick_exit(request.code)
        raise


if __name__ == "__main__":
    main()
