"""What one run of Kestrel shares among its conversations: the database, the store, the config and the models."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..frozen import replace
from ..policies.loading.files import FileError
from ..policies.store import Store
from ..transcripts.privacy.keys import mask_keys
from ..transcripts.storage.log import Log
from ..transcripts.storage.session import Session
from .architectures import ARCHITECTURES, BOT, DEFAULT_ARCHITECTURE, recorded_architecture
from .config import Config, read_config
from .config_file import update_config
from .configured_keys import configured_keys, key_variables
from .endpoint import Endpoint, resolve_bot, resolve_endpoint, validate_base_url
from .engine.architecture import Architecture, ArchitectureError
from .engine.conversation import Conversation
from .engine.settings import ChatSettings
from .engine.variant import Variant
from .home import data_folder
from .mcp_servers.pool import ServerPool
from .models.protocol import Model
from .models.tool_setting import ToolSetting
from .stores import Stores

NO_READER = "none"


def bot_of(session: Session | None) -> Endpoint | None:
    """Return the bot that a session is with, if any. An imported session has none, since no file holds an endpoint."""
    endpoint = Endpoint.from_json(session.entry.endpoint) if session else None
    return endpoint if endpoint and endpoint.bot else None


@dataclass
class Workspace:
    """Opens conversations. Its first fields are the command line's options, which outrank what a session remembers."""

    log: Log = field(default_factory=lambda: Log(data_folder()))
    folder: Path | None = None
    trust: bool = False
    model: str | None = None
    base_url: str | None = None
    max_tokens: int | None = None
    tools: ToolSetting | None = None
    reader: str | None = None
    # The offline model's seconds for each word, so that a person can watch it work.
    pace: float = 0
    config: Config = field(default_factory=read_config)
    # Whether every agent is given the session's model, even one that names another.
    one_model: bool = False
    models: dict[Endpoint, Model] = field(default_factory=dict)
    # The architectures from the user's own files that this run has used.
    user_architectures: list[Architecture] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stores = Stores("run" if self.trust else "ask")
        self.servers = ServerPool(key_variables(self.config))

    def start(
        self,
        architecture: Architecture | None = None,
        like: Session | None = None,
        settings: ChatSettings | None = None,
    ) -> Conversation:
        """Start a new session. It has the model and the store of the session that it is `like`, if any."""
        default = BOT if bot_of(like) else ARCHITECTURES[DEFAULT_ARCHITECTURE]
        variant = self.variant(architecture or default, like)
        return self.open(Session.new(self.log), variant, settings)

    def resume(
        self, id: str, architecture: Architecture | None = None, settings: ChatSettings | None = None
    ) -> Conversation:
        """Go on with a saved session, by its id or the start of it. A lane becomes a chat of its own."""
        session = Session.resume(self.log, id)
        if session.entry.kind == "lane":
            session.adopt()
            session = Session.resume(self.log, session.id)  # Its entry now says that it is a chat.
        variant = self.variant(architecture or self.find_architecture(session), session)
        return self.open(session, variant, settings, follows_session=architecture is None)

    def start_or_resume(
        self, id: str | None, architecture: Architecture | None, settings: ChatSettings | None
    ) -> Conversation:
        """Go on with the session that an id names or, with no id, start a new one."""
        return self.start(architecture, settings=settings) if id is None else self.resume(id, architecture, settings)

    def fork(self, session: Session, point: int) -> Conversation:
        """Start a session that shares another's events up to the sequence number `point`."""
        from ..transcripts.formats.sources import import_if_needed  # The file formats would slow every start.

        fork = import_if_needed(self.log, session).fork(point)
        return self.open(fork, self.variant(self.find_architecture(fork), fork), follows_session=True)

    def open(
        self, session: Session, variant: Variant, settings: ChatSettings | None = None, follows_session: bool = False
    ) -> Conversation:
        """Return a conversation that runs a variant in a session.

        With `follows_session`, the variant's architecture gives way if another process switches the session's first.
        """
        settings = settings or ChatSettings()
        settings = replace(settings, max_tokens=settings.max_tokens or self.max_tokens)
        conversation = Conversation(session, variant, self, settings, follows_session)
        if variant.architecture.file and variant.architecture not in self.user_architectures:
            self.user_architectures.append(variant.architecture)
        return conversation

    def variant(self, architecture: Architecture, like: Session | None = None) -> Variant:
        """Return an architecture with the model and the store that the options give, or else those of a session.

        A session's bot goes only with the architecture `bot`, and any other is given the model of a new session.
        """
        store = self.store_of(like) if like else self.store
        bot = bot_of(like)
        if bot and architecture == BOT:
            return self.bot_variant(bot, store)
        if like and architecture == BOT:
            architecture = ARCHITECTURES[DEFAULT_ARCHITECTURE]
        endpoint = self.choose_endpoint(like.entry.endpoint if like and not bot else None)
        return self.agents_variant(architecture, endpoint, store)

    def agents_variant(self, architecture: Architecture, endpoint: Endpoint, store: Store) -> Variant:
        """Return an architecture with an endpoint's model, in a store."""
        return Variant(architecture, self.connect(endpoint).for_store(store), store, endpoint=endpoint.to_json())

    def bot_variant(self, bot: Endpoint, store: Store) -> Variant:
        """Return a bot as a variant. The store supplies only the questions and their right answers."""
        model = self.connect(bot)
        return Variant(BOT, model, store, endpoint=bot.to_json(), label=f"{model.name} (bot)")

    def choose_bot(self, saved: str | None, name: str) -> Endpoint:
        """Return the endpoint of the bot with a name. `saved` is a session's, whose server may have such a model."""
        return resolve_bot(name, self.base_url, Endpoint.from_json(saved), self.config)

    def choose_endpoint(self, saved: str | None, model: str | None = None) -> Endpoint:
        """Return the endpoint that `model` or the options name, or else the one that a session or a run has saved."""
        previous = Endpoint.from_json(saved)
        if previous and previous.bot and not model:
            return previous  # The options name the agents' model, which a bot does not use.
        endpoint = resolve_endpoint(model or self.model, self.base_url, previous, self.config)
        if previous and previous == replace(endpoint, tools=previous.tools):
            endpoint = previous  # Naming the same model again keeps its way of using tools.
        return replace(endpoint, tools=self.tools or endpoint.tools)

    @property
    def store(self) -> Store:
        """The store in `folder`, or the default one."""
        return self.stores.open(self.folder)

    def open_store(self, folder: Path) -> Store:
        """Return one of several stores that the options name. With `trust`, each one's code is trusted."""
        if self.trust:
            self.stores.code_policy = "run"
        return self.stores.open(folder)

    def store_of(self, session: Session) -> Store:
        """Return the store for a session: the one in `folder` if that is given, and otherwise the session's own."""
        return self.store if self.folder else self.stores.of_session(session)

    async def with_server_tools(self, store: Store, is_chat: bool) -> Store:
        """Return a store with its MCP servers' tools added. Raise FileError if a server cannot be used."""
        return await self.servers.with_tools(store, is_chat)

    @cached_property
    def api_keys(self) -> frozenset[str]:
        """Every API key that Kestrel knows of, whichever model is in use."""
        return frozenset(configured_keys(self.config))

    @property
    def keys(self) -> frozenset[str]:
        """The API keys and the MCP servers' secrets."""
        return self.api_keys | self.servers.secrets(self.stores.by_folder.values())

    def mask_secrets(self, text: str) -> str:
        """Mask every known key in a text."""
        return mask_keys(text, self.keys)

    def find_architecture(self, session: Session) -> Architecture:
        """Return the architecture that a session last recorded, or the default if an import names an unknown one."""
        label = session.state.desk.architecture
        # The session's own entry does not have the specs that another process has saved since it was opened.
        specs = session.log.sessions.find(session.id).architecture_specs
        try:
            architecture = recorded_architecture(label, specs)
        except FileError as error:
            raise FileError(f"{error} This session used it: put it back, or choose another with --arch.") from None
        except ArchitectureError:
            if label in specs:
                raise  # The user's own file no longer loads.
            return ARCHITECTURES[DEFAULT_ARCHITECTURE]
        return ARCHITECTURES[DEFAULT_ARCHITECTURE] if architecture == BOT and not bot_of(session) else architecture

    def find_model(self, name: str | None, variant: Variant) -> Model:
        """Return a second model for a variant. A bare name is looked for on the variant's own server."""
        if self.one_model:
            name = None
        own = Endpoint.from_json(variant.endpoint)
        if name and self.base_url and own and own.is_offline:
            own = Endpoint(name, validate_base_url(self.base_url))  # The offline model has no server of its own.
        endpoint = resolve_endpoint(name, None, own, self.config)
        return self.connect(endpoint).for_store(variant.store)

    def find_side_model(self, name: str | None, variant: Variant) -> Model:
        """Return the model that reads a variant's replies or plays its customer: the one named, or else the default."""
        return self.find_model(name, replace(variant, endpoint=self.side_endpoint(variant)))

    def side_endpoint(self, variant: Variant) -> str | None:
        """Return where a variant's reader and customer are by default. That is never its own bot, under any name."""
        if not variant.model.is_bot:
            return variant.side_endpoint or variant.endpoint
        endpoint = Endpoint.from_json(variant.side_endpoint) or self.choose_endpoint(None)
        is_bot = endpoint.bot or variant.model.may_be(self.connect(endpoint))
        return (Endpoint() if is_bot else endpoint).to_json()

    @property
    def reader_name(self) -> str | None:
        """The reader that the option, KESTREL_READER or the config names, or None for each session's own model."""
        return (self.reader or os.environ.get("KESTREL_READER") or self.config.reader or "").strip() or None

    def find_reader(self, variant: Variant) -> Model | None:
        """Return the model that reads a variant's replies. There is none if it is turned off or is the offline one."""
        name = self.reader_name
        if name and name.lower() == NO_READER:
            return None
        reads_itself = not (name or variant.side_endpoint or variant.model.is_bot)
        model = variant.model if reads_itself else self.find_side_model(name, variant)
        return None if model.rule_based else model

    def connect(self, endpoint: Endpoint) -> Model:
        """Return an endpoint's model. Conversations share each model, and the models at one server share one queue."""
        if endpoint not in self.models:
            model = endpoint.connect(self.config, self.pace)
            model.share_limit_with(self.models.values())
            self.models[endpoint] = model
        return self.models[endpoint]

    async def change_model(self, conversation: Conversation, endpoint: Endpoint) -> None:
        """Change a conversation's model. The choice replaces the command line's, and is saved in the config."""
        previous = conversation.model
        conversation.change_model(self.connect(endpoint).for_store(conversation.store), endpoint.to_json())
        if previous.is_bot:
            conversation.switch(ARCHITECTURES[DEFAULT_ARCHITECTURE])
        self.model = None
        self.base_url = None
        self.tools = None
        if previous is not conversation.model:
            await previous.close()
        key_variable = endpoint.key_variable if endpoint.base_url else None
        update_config(model=endpoint.model, base_url=endpoint.base_url, key_variable=key_variable)

    async def disconnect(self) -> None:
        """Close the connection to every MCP server and model. The database stays open."""
        await self.servers.close()
        for model in self.models.values():
            await model.close()

    async def close(self) -> None:
        await self.disconnect()
        self.log.close()
