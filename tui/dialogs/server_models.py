"""Choose among the models that a server lists."""

from textual import work
from textual.app import App
from textual.content import Content

from ...agents.models.openai import probe
from ...agents.models.openai.server import Server
from ...agents.models.protocol import Model, ModelError
from ...transcripts.display.text import one_line
from ..widgets.label import Label
from .dialog import Picker


async def pick_from_server(app: App[object], server: Model) -> str | None:
    """Return the name of the model that the user chooses, or None if they cancel or `server` is not a server."""
    return await app.push_screen_wait(ModelList(server)) if isinstance(server, Server) else None


class ModelList(Picker[str]):
    """Lists a server's models, and closes with the name of one. A name that is not listed can be typed in."""

    def __init__(self, server: Server) -> None:
        super().__init__(server.profile.base_url, "enter use · esc close", "Search, or type a model's name")
        self.server = server
        self.note = Label("Asking the server…", classes="note")
        self.footer = [self.note]
        self.server_models: list[str] = []

    def on_mount(self) -> None:
        self.fetch_models()

    @work
    async def fetch_models(self) -> None:
        try:
            names = await probe.list_models(self.server.client)
            self.server_models = sorted(map(self.server.mask_secrets, names))
            self.note.show("" if names else "The server lists no model.")
        except ModelError as error:
            self.note.show(str(error))
        self.list_matches()

    def list_matches(self) -> None:
        """List the models that match the search, with an exact match first. If there is none, the search comes last."""
        query = self.search.value.strip()
        self.matches = [name for name in self.server_models if query.lower() in name.lower()]
        self.matches.sort(key=lambda name: name != query)
        rows = [Content(one_line(name)) for name in self.matches]
        if query and query not in self.matches:
            self.matches.append(query)
            rows.append(Content(f"{one_line(query)}  (as typed)"))
        start_on_current = not query and self.server.model in self.matches
        self.show_rows(rows, self.matches.index(self.server.model) if start_on_current else 0)
