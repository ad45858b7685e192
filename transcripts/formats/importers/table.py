"""The table of formats that can be imported. To add one, write its module and add a row to `IMPORTERS`."""

from collections.abc import Callable, Iterable

from ....frozen import Frozen
from .. import jsonl
from ..input_file import InputFile
from ..json_values import Value
from . import anthropic, langchain, openai_chat, responses, sharegpt, tau2
from .conversation import Found
from .helpdesk import reader as helpdesk
from .inspect_log import archive as inspect_archive
from .inspect_log import reader as inspect_log
from .otlp import reader as otlp


class FileImporter(Frozen):
    """Reads a format that takes up a whole file. An error that `read` raises stops the import."""

    title: str
    recognise: Callable[[InputFile], bool]
    read: Callable[[InputFile], Iterable[Found]]


class ValueImporter(Frozen):
    """Reads a format that is one JSON value: a file, a line, or an item of a list.

    Each value is recognised by itself. An error that `read` raises spoils only that value.
    """

    title: str
    recognise: Callable[[Value], bool]
    read: Callable[[Value], Iterable[Found]]


# The first importer that recognises something reads it. Many formats extend OpenAI's, so that comes last.
IMPORTERS: list[FileImporter | ValueImporter] = [
    FileImporter("Inspect .eval", inspect_archive.recognise, inspect_archive.read),
    FileImporter("help desk CSV", helpdesk.recognise, helpdesk.read),
    FileImporter("Kestrel", jsonl.recognise, jsonl.read),
    FileImporter("OpenTelemetry", otlp.recognise, otlp.read),
    ValueImporter("Inspect", inspect_log.recognise, inspect_log.read),
    ValueImporter("tau2-bench", tau2.recognise, tau2.read),
    ValueImporter("LangChain", langchain.recognise, langchain.read),
    ValueImporter("ShareGPT", sharegpt.recognise, sharegpt.read),
    ValueImporter("Anthropic Messages", anthropic.recognise, anthropic.read),
    ValueImporter("OpenAI Responses", responses.recognise, responses.read),
    ValueImporter("OpenAI chat", openai_chat.recognise, openai_chat.read),
]
