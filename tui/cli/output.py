"""Print results to standard output, and notes and errors to standard error.

Control characters in text are replaced, so that a model's reply or a file cannot send escape codes to the terminal.
"""

import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from rich.cells import cell_len

from ...agents.errors import USER_ERRORS, ServiceError, StoreWarning, TrustDeclinedError
from ...transcripts.display.text import describe_error, safe
from ...transcripts.formats.errors import FormatError
from ...transcripts.storage.errors import LogError

EXIT_FAILURE = 1
EXIT_USAGE = 2


class UsageError(Exception):
    """A usage error: the command line asks for something that cannot be done."""


@contextmanager
def report_errors() -> Iterator[None]:
    """Print each warning or error as one sentence. After an error, exit with the code for its kind."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", StoreWarning)
            warnings.showwarning = lambda message, *_, **__: print_error(str(message))
            yield
    except (UsageError, *USER_ERRORS) as error:
        print_error(str(error))
        sys.exit(EXIT_USAGE)
    except TrustDeclinedError as error:
        print_note(str(error))
        sys.exit(EXIT_FAILURE)
    except (LogError, FormatError, ServiceError, OSError) as error:
        print_error(describe_error(error))
        sys.exit(EXIT_FAILURE)
    except Exception as error:
        print_error(f"This is a fault in Kestrel, and not in what you did: {error!r}")
        sys.exit(EXIT_FAILURE)


class ErrorCount:
    """Prints errors that do not stop a command, which is then to exit with 1."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, error: Exception) -> None:
        print_error(str(error))
        self.count += 1

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(EXIT_FAILURE)


def print_text(text: str = "", bold: bool = False) -> None:
    """Print to standard output. A character that its encoding lacks is replaced."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = safe(text).encode(encoding, "replace").decode(encoding)
    typer.secho(printable, bold=True if bold else None)  # False would print an escape code to turn bold off.


def print_note(text: str) -> None:
    """Print to standard error, so that the note stays out of piped results."""
    typer.echo(safe(text), file=sys.stderr)  # A progress bar replaces sys.stderr, to keep notes above itself.


def print_error(message: str) -> None:
    """Print an error or a warning to standard error, after the program's name."""
    print_note(f"kestrel: {message}")


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Print rows in aligned columns. A row is never wrapped, so that the output can be piped."""
    table = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = [pad(cell, width) for cell, width in zip(row, widths, strict=True)]
        print_text("  ".join(cells).rstrip())


def pad(text: str, width: int) -> str:
    """Add spaces until the text fills `width` terminal cells. Unlike `ljust`, this allows for wide characters."""
    return text + " " * (width - cell_len(text))
