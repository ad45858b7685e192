"""Every subcommand, under the heading that `--help` lists it by."""

from collections.abc import Callable

import typer

from . import ask, bench, compare, doctor, files, launch, reference, role_play, runs, serve, sessions

top = typer.Typer()
benchmarks = typer.Typer(no_args_is_help=True, help="Run many questions through several architectures, and compare.")
top.add_typer(benchmarks, name="bench", rich_help_panel="Talk")


def add(to: typer.Typer, heading: str, *commands: Callable[..., None]) -> None:
    """A command is named by its function's first word."""
    for command in commands:
        to.command(command.__name__.partition("_")[0], rich_help_panel=heading)(command)


add(top, "Talk", ask.ask, compare.compare, compare.rerun, serve.serve, doctor.doctor)
add(top, "Role-play", role_play.train, role_play.simulate, role_play.approve, role_play.customers, role_play.scenarios)
add(top, "Sessions", sessions.sessions, sessions.show, launch.replay, sessions.delete, files.export, files.import_file)
add(top, "Reference", reference.architectures, reference.cases)
add(benchmarks, "Run", bench.questions, bench.coding, bench.sweep, bench.resume)
add(benchmarks, "Results", runs.runs, runs.report, runs.open_run, runs.delete)
