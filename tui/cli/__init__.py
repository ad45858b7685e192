"""The `kestrel` command. Textual and openai are imported only once they are needed."""

import typer

from . import chat, comparing, doctor, files, launch, reference, roleplay, sessions
from .output import reported

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(launch.open_app)
for group, commands in {
    "Talk": (chat.ask, comparing.compare, comparing.rerun, doctor.doctor),
    "Role-play": (roleplay.train, roleplay.simulate, roleplay.approve, roleplay.customers, roleplay.scenarios),
    "Sessions": (sessions.sessions, sessions.show, launch.replay, sessions.delete, files.export, files.import_file),
    "Reference": (reference.architectures, reference.cases),
}.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_file"), rich_help_panel=group)(command)


def main() -> None:
    with reported():
        app()
