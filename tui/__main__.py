"""The entry point of the `kestrel` command, which can also be run as `python -m kestrel.tui`."""

import gc

# The garbage collector's thresholds. Drawing makes many short-lived objects, and by default every few hundred of them
# would set off a collection.
GC_THRESHOLDS = (20_000, 5, 2)


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    from .cli import run  # Imported here so that the imports, too, run under those thresholds.

    run()


if __name__ == "__main__":
    main()
