"""The `kestrel` command, which `python -m kestrel.tui` is too."""

import gc

# Drawing makes many short-lived objects, and by default each few hundred would set off a collection.
COLLECTIONS = (20_000, 5, 2)


def main() -> None:
    gc.set_threshold(*COLLECTIONS)
    from .cli import run

    run()


if __name__ == "__main__":
    main()
