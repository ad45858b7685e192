"""The `kestrel` command. Textual and openai are imported only once they are needed."""

from collections.abc import Callable

import typer

from . import bench, chat, comparing, doctor, files, launch, reference, roleplay, runs, serve, sessions
from .output import reported

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(launch.open_app)
benchmarks = typer.Typer(no_args_is_help=True, help="Run many questions through several architectures, and compare.")
app.add_typer(benchmarks, name="bench", rich_help_panel="Talk")


def add(to: typer.Typer, group: str, *commands: Callable[..., None]) -> None:
    """A command is named by its function's first word."""
    for command in commands:
        to.command(command.__name__.partition("_")[0], rich_help_panel=group)(command)


add(app, "Talk", chat.ask, comparing.compare, comparing.rerun, serve.serve, doctor.doctor)
add(app, "Role-play", roleplay.train, roleplay.simulate, roleplay.approve, roleplay.customers, roleplay.scenarios)
add(app, "Sessions", sessions.sessions, sessions.show, launch.replay, sessions.delete, files.export, files.import_file)
add(app, "Reference", reference.architectures, reference.cases)
add(benchmarks, "Run", bench.questions, bench.coding, bench.sweep, bench.resume)
add(benchmarks, "Results", runs.runs, runs.report, runs.open_run, runs.delete)


def run() -> None:
    with reported():
        app()
