"""What one run of Kestrel works with: the log, the store, and the choices made when it started."""

import json
import os
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..policies.loading.documents import kestrel_supply, load_store
from ..policies.loading.files import FileError
from ..policies.store import BUILT_IN, Policy, Store
from ..transcripts.formats.sources import import_if_needed
from ..transcripts.storage.catalogue import Entry, UnknownSessionError
from ..transcripts.storage.log import Log
from ..transcripts.storage.session import Session
from .architectures import Architecture, ArchitectureError, reserved_names
from .bench.plan import BenchError
from .config import Config, ConfigError, data_folder, read_config, remember
from .endpoint import Endpoint, EndpointError, choose
from .engine.conversation import Conversation, MessageError
from .models.openai.server import Server
from .models.profiles import PRESETS, ToolSetting
from .models.protocol import Model

MISTAKES = (ArchitectureError, BenchError, ConfigError, EndpointError, FileError, MessageError, UnknownSessionError)


def endpoint_of(entry: Entry) -> Endpoint | None:
    return Endpoint(**json.loads(entry.endpoint)) if entry.endpoint else None


@dataclass
class Workspace:
    """`own` are the architectures from the user's files that this run has met.

    While `rehearsing`, every agent has the session's model.
    """

    log: Log = field(default_factory=lambda: Log(data_folder()))
    folder: Path | None = None
    model: str | None = None
    base_url: str | None = None
    max_tokens: int | None = None
    tools: ToolSetting | None = None
    pace: float = 0
    config: Config = field(default_factory=read_config)
    models: dict[Endpoint, Model] = field(default_factory=dict)
    rehearsing: bool = False
    own: list[Architecture] = field(default_factory=list)

    def start(self, architecture: Architecture | None = None, like: Session | None = None) -> Conversation:
        """A new session. It goes on with the model of the one that it is `like`."""
        return self.converse(Session(self.log), architecture, like)

    def resume(self, prefix: str, architecture: Architecture | None = None) -> Conversation:
        """Going on with a lane adopts it."""
        session = Session.resume(self.log, prefix)
        if session.entry.kind == "lane":
            session.adopt()
        return self.converse(session, architecture)

    def converse(
        self, session: Session, architecture: Architecture | None, like: Session | None = None
    ) -> Conversation:
        remembered = endpoint_of((like or session).entry)
        endpoint = choose(self.model, self.base_url, remembered, self.config)
        if remembered and remembered == replace(endpoint, tools=remembered.tools):
            endpoint = remembered  # Naming the same model again keeps its way of using tools.
        endpoint = replace(endpoint, tools=self.tools or endpoint.tools)
        session.entry = replace(session.entry, endpoint=endpoint.json())
        conversation = Conversation(session, self.store_for(like or session), self.connect(endpoint), self.max_tokens)
        conversation.wanted, conversation.keys = architecture, self.keys
        conversation.find_model = lambda name: self.beside(session, name)
        if architecture is None and (label := session.state.desk.architecture) in session.entry.architecture_specs:
            try:
                conversation.last = Architecture.recorded(label, session.entry.architecture_specs)
            except FileError as error:
                raise FileError(f"{error} This session used it: put it back, or choose another with --arch.") from None
        conversation.cast(first := conversation.architecture)
        self.own += [first] if first.file and first not in self.own else []
        return conversation

    @cached_property
    def store(self) -> Store:
        return load_store(self.folder.expanduser(), reserved_names()) if self.folder else kestrel_supply()

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Every key that Kestrel knows of, so that one pasted by mistake is masked whichever model is in use."""
        variables = {
            "KESTREL_API_KEY",
            *(one.key_variable for one in (*PRESETS.values(), *self.config.profiles.values())),
        }
        return tuple(key for name in variables if (key := os.environ.get(name or "", "").strip()))

    def store_for(self, session: Session) -> Store:
        """Without a folder, a session from someone's own store goes on with the policies that it recorded."""
        state = session.state
        if self.folder or state.store == BUILT_IN or not state.policies or not (opened := session.memory.store):
            return self.store
        return Store(opened.name, tuple(Policy(*astuple(document)) for document in opened.policies))

    def connect(self, endpoint: Endpoint) -> Model:
        """Every lane and session shares one connection to a model, and all the models at a server share one queue."""
        if endpoint not in self.models:
            model = endpoint.connect(self.config, self.pace)
            servers = [one for one in (*self.models.values(), model) if isinstance(one, Server)]
            if isinstance(model, Server):
                model.gate = next(one.gate for one in servers if one.profile.base_url == model.profile.base_url)
            self.models[endpoint] = model
        return self.models[endpoint]

    def beside(self, session: Session, name: str | None) -> Model:
        """A second model. A bare name is looked for on the session's own server."""
        return self.connect(choose(None if self.rehearsing else name, None, endpoint_of(session.entry), self.config))

    async def change_model(self, conversation: Conversation, endpoint: Endpoint) -> None:
        """The choice outranks the flags that Kestrel was started with, and is remembered for next time."""
        before = conversation.model
        conversation.use(self.connect(endpoint), endpoint.json())
        self.model = self.base_url = self.tools = None
        if before is not conversation.model:
            await before.close()
        variable = endpoint.key_variable if endpoint.base_url else None
        remember(model=endpoint.model, base_url=endpoint.base_url, key_variable=variable)

    def fork(self, session: Session, point: int) -> Conversation:
        fork = import_if_needed(self.log, session).fork(point)
        return self.converse(fork, None)

    async def hang_up(self) -> None:
        for model in self.models.values():
            await model.close()

    async def close(self) -> None:
        await self.hang_up()
        self.log.close()
