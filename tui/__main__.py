"""The `kestrel` command, which `python -m kestrel.tui` is too."""

import gc


def main() -> None:
    """Drawing makes many short-lived objects, and by default each few hundred would set off a collection."""
    gc.set_threshold(50_000, 10, 10)
    from .cli import run

    run()


if __name__ == "__main__":
    main()
