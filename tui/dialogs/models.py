"""Pick a model: first its source, and then one of that server's models. No server is contacted until it is chosen."""

from textual import on
from textual.app import App, ComposeResult
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...agents.config import Config
from ...agents.endpoint import Endpoint, profile_named, resolve_model_path, validate_base_url
from ...agents.models.profiles import PRESETS
from ...agents.workspace import Workspace
from ...frozen import replace
from ...transcripts.display.text import one_line
from .dialog import Dialog, Prompt

# The two sources that lead to a prompt. The slash keeps them apart from the names of profiles.
ANOTHER_SERVER = "/another"
GGUF_FILE = "/gguf"
BUILT_IN_MODELS = {
    "offline": "The rule-based tour guide. No download, no key.",
    "local": "Qwen3.5-4B on this computer. Downloads 2.7 GB, once.",
}


async def pick_model(app: App[object], workspace: Workspace, current: Endpoint, source: str | None) -> Endpoint | None:
    """Take the user through the dialogs that choose a model, starting with its source unless that is given.

    Return None if they close any of the dialogs.
    """
    source = source or await app.push_screen_wait(SourcePicker(workspace, current))
    if source is None:
        return None
    if source in BUILT_IN_MODELS:
        return Endpoint(source)
    if source == GGUF_FILE:
        return await ask_for_file(app, current)
    endpoint = await ask_for_server(app, current) if source == ANOTHER_SERVER else Endpoint(source)
    if endpoint is None:
        return None
    from .server_models import pick_from_server  # It imports the client for servers, which a start does without.

    name = await pick_from_server(app, workspace.connect(endpoint))
    if name is None:
        return None
    return replace(endpoint, model=name if endpoint.base_url else f"{source}/{name}")


async def ask_for_file(app: App[object], current: Endpoint) -> Endpoint | None:
    """Ask for the file of a model to run on this computer."""
    current_file = current.model.removeprefix("local/") if current.model.startswith("local/") else ""
    file = await app.push_screen_wait(Prompt("A .gguf file, or OWNER/REPO/FILE on Hugging Face", current_file))
    return Endpoint(f"local/{resolve_model_path(file)}") if file else None


async def ask_for_server(app: App[object], current: Endpoint) -> Endpoint | None:
    """Ask for a server's URL. The current server keeps its settings, and any other is sent no key."""
    url = await app.push_screen_wait(Prompt("The server's base URL", current.base_url or "http://localhost:8080/v1"))
    if url is None:
        return None
    base_url = validate_base_url(url)
    if url == current.base_url:
        return replace(current, model="")
    return Endpoint("", base_url, key_variable="")


def named_sources(config: Config) -> dict[str, str]:
    """Return the built-in models and the known servers by name, each with its description or its address."""
    server_urls = {name: profile_named(name, config).base_url for name in (*config.profiles, *PRESETS)}
    return {**BUILT_IN_MODELS, **server_urls}


def source_of(endpoint: Endpoint) -> str:
    """Return the source that an endpoint is listed under."""
    if endpoint.base_url:
        return ANOTHER_SERVER
    source, _, model = endpoint.model.partition("/")
    if source == "local" and model:
        return GGUF_FILE
    return source or endpoint.model


class SourcePicker(Dialog[str]):
    """Lists where a model can come from: built in, a known server, a file or another server. It closes with one."""

    def __init__(self, workspace: Workspace, current: Endpoint) -> None:
        super().__init__()
        self.descriptions = {
            **named_sources(workspace.config),
            GGUF_FILE: "Any other model on this computer, by its file.",
            ANOTHER_SERVER: current.base_url or "Any OpenAI-compatible server that needs no key.",
        }
        self.current_source = source_of(current)

    def compose(self) -> ComposeResult:
        sources = list(self.descriptions)
        choices = OptionList(*(Option(self.row(source), id=source) for source in sources))
        choices.highlighted = sources.index(self.current_source) if self.current_source in sources else 0
        with self.frame("Model", "enter choose · esc close"):
            yield choices

    def row(self, source: str) -> Content:
        mark = "●" if source == self.current_source else " "
        name = one_line(source.removeprefix("/"))
        return Content.assemble((f"{mark} {name:<11} ", "bold"), one_line(self.descriptions[source]))

    @on(OptionList.OptionSelected)
    def pick(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_id)
