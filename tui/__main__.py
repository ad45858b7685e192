"""The entry point of the `kestrel` command, which can also be run as `python -m kestrel.tui`."""

import gc
import os

from .collector import GC_THRESHOLDS, long_lived


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    # To find its plugins, pydantic would read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with long_lived():
        from .cli import run

    run()


if __name__ == "__main__":
    main()
