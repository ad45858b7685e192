"""The name of every subcommand, the function that runs it, and the heading that `--help` lists it under.

A function is named as `module.function`, and its module is imported only when that command is run or listed.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from ...frozen import Frozen
from ..garbage_collection import exempt_from_gc
from .flags import PlainFlags
from .repeats import RefusesRepeats


class Group(Frozen):
    """A command that has subcommands of its own."""

    help: str
    commands: "CommandsByHeading"


CommandsByHeading = dict[str, dict[str, str | Group]]

BENCH_COMMANDS: CommandsByHeading = {
    "Run": {
        "questions": "bench.run_questions",
        "coding": "bench.run_coding",
        "sweep": "bench.run_sweep",
        "resume": "bench.resume_run",
        "diff": "bench_diff.diff_runs",
    },
    "Results": {
        "runs": "runs.list_runs",
        "report": "runs.report_run",
        "open": "runs.open_run",
        "delete": "runs.delete_run",
    },
}

COMMANDS: CommandsByHeading = {
    "Talk": {
        "ask": "ask.ask",
        "compare": "compare.compare",
        "rerun": "rerun.rerun",
        "serve": "serve.serve",
        "doctor": "doctor.doctor",
        "bench": Group("Benchmark several architectures on many questions, and compare the results.", BENCH_COMMANDS),
    },
    "Role-play": {
        "train": "training.train",
        "simulate": "role_play.simulate",
        "approve": "role_play.approve_waiting",
        "customers": "role_play.list_customers",
        "scenarios": "role_play.list_scenarios",
    },
    "Your own store": {
        "init": "init.init_store",
        "check": "check.check_folder",
        "save": "save.save_turn",
        "grade": "grade.grade_conversations",
    },
    "Sessions": {
        "sessions": "sessions.list_sessions",
        "show": "show.show_session",
        "replay": "launch.replay",
        "overrule": "overrule.overrule_verdict",
        "delete": "sessions.delete_session",
        "export": "files.export_session",
        "import": "importing.import_file",
    },
    "Reference": {
        "architectures": "reference.list_architectures",
        "cases": "reference.list_cases",
    },
}


class Command(PlainFlags, RefusesRepeats):
    """A subcommand that runs a function."""


class LazyGroup(PlainFlags, TyperGroup):
    """A command whose subcommands come from a table."""

    def __init__(self, table: CommandsByHeading, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = LazyCommands(table)  # type: ignore[assignment]


class LazyCommands(Mapping[str, Any]):
    """A table's commands by name, as typer wants them. Each is built when it is looked up."""

    def __init__(self, table: CommandsByHeading) -> None:
        self.rows = {name: (heading, target) for heading, rows in table.items() for name, target in rows.items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Any:
        heading, target = self.rows[name]
        if isinstance(target, Group):
            return LazyGroup(
                target.commands, name=name, help=target.help, no_args_is_help=True, rich_help_panel=heading
            )
        module_name, function_name = target.split(".")
        with exempt_from_gc():
            module = import_module(f".{module_name}", __package__)
        command = typer.Typer(add_completion=False)
        register = command.command(name, cls=Command, rich_help_panel=heading)
        register(getattr(module, function_name))
        return typer.main.get_command(command)
