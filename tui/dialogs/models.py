"""Pick a model: first where it is, and then which of that server's. No server is asked until it is chosen."""

import re
from dataclasses import replace

from textual import on, work
from textual.app import App, ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from ...agents.endpoint import Endpoint, checked_url, profile_named
from ...agents.models.local import resolve_model_path
from ...agents.models.openai import probe
from ...agents.models.openai.server import Server
from ...agents.models.profiles import PRESETS
from ...agents.models.protocol import ModelError
from ...agents.workspace import Workspace
from ...transcripts.display.text import one_line
from ..widgets.label import Label
from .dialog import Dialog, Prompt, Searching

ANOTHER, GGUF = "/another", "/gguf"
BUILT_IN = {
    "offline": "The rule-based tour guide. No download, no key.",
    "local": "Qwen3.5-4B on this computer. Downloads 2.7 GB, once.",
}


async def pick_model(app: App[object], workspace: Workspace, current: Endpoint) -> Endpoint | None:
    source = await app.push_screen_wait(SourcePicker(workspace, current))
    if source is None or source in BUILT_IN:
        return Endpoint(source) if source else None
    if source == GGUF:
        own = current.model.removeprefix("local/") if current.model.startswith("local/") else ""
        where = await app.push_screen_wait(Prompt("A .gguf file, or OWNER/REPO/FILE on Hugging Face", own))
        return Endpoint(f"local/{resolve_model_path(where)}") if where else None
    server = Endpoint(source)
    if source == ANOTHER:
        usual = current.base_url or "http://localhost:8080/v1"
        url = await app.push_screen_wait(Prompt("The server's base URL", usual))
        if url is None:
            return None
        keyless = Endpoint("", checked_url(url), key_variable="")
        server = replace(current, model="") if url == current.base_url else keyless
    model = workspace.connect(server)
    name = await app.push_screen_wait(ModelList(model)) if isinstance(model, Server) else None
    if name is None:
        return None
    return replace(server, model=name if server.base_url else f"{source}/{name}")


class SourcePicker(Dialog[str]):
    def __init__(self, workspace: Workspace, current: Endpoint) -> None:
        super().__init__()
        config = workspace.config
        servers = {name: profile_named(name, config).base_url for name in (*config.profiles, *PRESETS)}
        another = current.base_url or "Any OpenAI-compatible server that needs no key."
        self.sources = BUILT_IN | servers | {GGUF: "Any other model on this computer, by its file.", ANOTHER: another}
        self.current = ANOTHER if current.base_url else re.sub("^local/.+", GGUF, current.model)
        self.current = self.current.partition("/")[0] or self.current

    def compose(self) -> ComposeResult:
        choices = OptionList(*(Option(self.describe(name), id=name) for name in self.sources))
        choices.highlighted = list(self.sources).index(self.current) if self.current in self.sources else 0
        with self.frame("Model", "enter choose · esc close"):
            yield choices

    def describe(self, name: str) -> Content:
        title = f"{'●' if name == self.current else ' '} {one_line(name.removeprefix('/')):<11} "
        return Content.assemble((title, "bold"), one_line(self.sources[name]))

    @on(OptionList.OptionSelected)
    def pick(self, chosen: OptionList.OptionSelected) -> None:
        self.dismiss(chosen.option_id)


class ModelList(Searching[str]):
    def __init__(self, server: Server) -> None:
        super().__init__("Search, or type a model's name")
        self.server = server
        self.note = Label("Asking the server…", classes="note")
        self.names: list[str] = []
        self.shown: list[str] = []

    def compose(self) -> ComposeResult:
        with self.frame(self.server.profile.base_url, "enter use · esc close"):
            yield from (self.search, self.list, self.note)

    @work
    async def on_mount(self) -> None:
        try:
            self.names = sorted(map(self.server.redact, await probe.list_models(self.server.client)))
            self.note.show("" if self.names else "The server lists no model.")
        except ModelError as error:
            self.note.show(str(error))
        self.fill()

    @on(Input.Changed)
    def fill(self) -> None:
        typed = self.search.value.strip()
        matches = [name for name in self.names if typed.lower() in name.lower()]
        unlisted = [typed] if typed and typed not in matches else []
        self.shown = sorted(matches, key=lambda name: name != typed) + unlisted
        place = self.shown.index(self.server.model) if self.server.model in self.shown and not typed else 0
        self.show_rows((Content(one_line(name) + "  (as typed)" * (name in unlisted)) for name in self.shown), place)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def use(self) -> None:
        if self.list.highlighted is not None:
            self.dismiss(self.shown[self.list.highlighted])
