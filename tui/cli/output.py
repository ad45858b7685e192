"""Print results to standard output, and errors, as one sentence, to standard error."""

import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from rich.cells import cell_len

from ...agents.errors import USER_ERRORS, StoreWarning
from ...agents.models.protocol import ModelError
from ...transcripts.display.text import describe_error, safe
from ...transcripts.formats.transcript import FormatError
from ...transcripts.storage.database import LogError

FAILED, WRONG_CALL = 1, 2


class WrongCallError(Exception):
    """The command line asks for something that cannot be done."""


@contextmanager
def reported() -> Iterator[None]:
    """Print a warning or an error as one sentence. After an error, exit with the code for its kind."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", StoreWarning)
            warnings.showwarning = lambda message, *_, **__: aside(f"kestrel: {message}")
            yield
    except (WrongCallError, *USER_ERRORS) as error:
        aside(f"kestrel: {error}")
        sys.exit(WRONG_CALL)
    except (LogError, FormatError, ModelError, OSError) as error:
        aside(f"kestrel: {describe_error(error)}")
        sys.exit(FAILED)
    except Exception as error:
        aside(f"kestrel: this is a fault in Kestrel, and not in what you did: {error!r}")
        sys.exit(FAILED)


def say(text: str = "", bold: bool = False) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    typer.secho(safe(text).encode(encoding, "replace").decode(encoding), bold=bold or None)


def aside(text: str) -> None:
    typer.echo(safe(text), err=True)


def say_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def say_table(rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns, one row a line whatever the terminal's width, so that the output can be piped."""
    table = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        say("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())
