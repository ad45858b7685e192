"""The options and arguments that several commands share, as types for their parameters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from ...agents.models.tool_setting import ToolSetting

T = TypeVar("T")

# Choosing the agents, the model and the store

Arch = Annotated[
    str | None,
    typer.Option(
        "--arch",
        metavar="NAME[:OPTION=VALUE]",
        help="The agent architecture. The default is the session's own, or skills for a new session.",
    ),
]
ArchList = Annotated[
    list[str] | None,
    typer.Option("--arch", metavar="NAME", help="An agent architecture to run. Repeat the option for several."),
]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="The model: offline, local, PRESET/NAME, a profile in your config, or a model at --base-url.",
    ),
]
ModelList = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="A model: offline, local, PRESET/NAME, a profile in your config, or a model at --base-url. "
        "Repeat the option for several.",
    ),
]
PromptList = Annotated[
    list[Path] | None,
    typer.Option(
        "--prompt",
        metavar="FILE",
        help="A prompt in place of the store's, or own to keep that. Repeat the option for several.",
    ),
]
BotList = Annotated[
    list[str] | None,
    typer.Option(
        "--bot",
        metavar="NAME",
        help="Your own bot, which gets only the dialogue: one in your config, or a model. Repeat it for several.",
    ),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        "--base-url",
        metavar="URL",
        help="The URL of an OpenAI-compatible server. Its API key is read from KESTREL_API_KEY.",
    ),
]
Tools = Annotated[
    ToolSetting | None,
    typer.Option(
        "--tools",
        case_sensitive=False,
        help="How the model calls tools. Choose schema for a model with no native tool calling.",
    ),
]
MaxTokens = Annotated[
    int | None,
    typer.Option("--max-tokens", min=1, max=10**9, metavar="N", help="The most output tokens for one model call."),
]
ReaderName = Annotated[
    str | None,
    typer.Option(
        "--reader",
        metavar="NAME",
        help="The model that reads replies for their verdicts, or none. The default is the model that answers.",
    ),
]
StoreFolder = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The folder of your own store, to replace the built-in one."),
]
StoreList = Annotated[
    list[Path] | None,
    typer.Option("--store", metavar="DIR", help="The folder of your own store. Repeat the option for several."),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Run the store's tools.py and MCP servers, now and until its code changes.")
]

# Choosing a session or a run

SessionOption = Annotated[str | None, typer.Option("--session", metavar="ID", help="Continue this saved session.")]
SessionId = Annotated[str, typer.Argument(metavar="ID", help="A session's id, or the start of it.")]
SessionSource = Annotated[
    str,
    typer.Argument(metavar="ID|FILE|EXAMPLE", help="A session's id, a transcript file, or a built-in example's name."),
]
RunId = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="A run's id, or the start of it. The default is the latest run.")
]

# Playing the customer

Message = Annotated[
    str | None, typer.Argument(metavar="[TEXT]", help="The customer's message, or - to read it from standard input.")
]
CaseId = Annotated[
    str | None,
    typer.Option("--case", metavar="ID", help="Ask a question whose answer is known. `kestrel cases` lists them."),
]
CaseSeed = Annotated[
    int | None, typer.Option("--seed", metavar="S", help="The seed for --count. The same seed gives the same cases.")
]
CustomerName = Annotated[
    str | None, typer.Option("--customer", metavar="NAME", help="Sign in as this customer. The default is a guest.")
]
CustomerModel = Annotated[
    str | None,
    typer.Option(
        "--customer-model", metavar="NAME", help="The model that plays the customer. The offline one uses templates."
    ),
]
Approve = Annotated[bool, typer.Option("--approve", help="Approve every refund and tool call that is left waiting.")]

# Output

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OutputFile = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, not to standard output.")]
Redact = Annotated[
    bool, typer.Option("--redact", help="Replace emails, phone numbers and card numbers with placeholders.")
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite the file if it exists.")]


def first(values: Sequence[T] | None) -> T | None:
    """Return the first value of an option that may repeat. It is the one for whatever is not itself compared."""
    return values[0] if values else None
