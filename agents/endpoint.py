"""Choose which model answers, and which key it may be sent.

The models that call a server are imported where one is made, so that the offline model starts without them.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ..frozen import Frozen, replace
from ..transcripts.display.text import HASTY_MODEL
from ..transcripts.events import storable
from .config import Config
from .errors import InputError
from .models.offline import OfflineModel
from .models.profiles import PRESETS, Profile, Settings, check_base_url
from .models.protocol import Model
from .models.tool_setting import ToolSetting

OFFLINE_MODELS = ("offline", HASTY_MODEL)
OLLAMA_PORT = 11434
# In a URL, the host 0.0.0.0 or an empty host before a port.
EVERY_IPV4_ADDRESS = re.compile(r"://(0\.0\.0\.0(?![^:/])|(?=:))")


class EndpointError(InputError):
    """The flags, the config and the environment do not name a usable model."""


class UnknownModelError(EndpointError):
    """A model's name gives no provider, and no server is known."""


class Endpoint(Frozen):
    """A model as it was asked for, which is what a session remembers.

    `model` is `PROVIDER/NAME` or, with a `base_url`, the name exactly as that server knows it. `tools` overrides the
    setting of that name in the config. `bot` marks somebody's own bot, and says whether `model` names a model or a
    `[bots.NAME]` table.
    """

    model: str = "offline"
    base_url: str | None = None
    key_variable: str = "KESTREL_API_KEY"
    tools: ToolSetting | None = None
    bot: Literal["model", "table"] | None = None

    @staticmethod
    @lru_cache(maxsize=64)  # It is called several times for each attempt of a benchmark.
    def from_json(saved: str | None) -> "Endpoint | None":
        """Read the endpoint that a session or a run has saved, if it has one."""
        return Endpoint(**json.loads(saved)) if saved else None

    @property
    def is_offline(self) -> bool:
        return not (self.base_url or self.bot) and self.model.partition("/")[0] == "offline"

    @property
    def label(self) -> str:
        """The model's name as it was asked for, without the folders of a local file."""
        is_local_file = not self.base_url and self.model.startswith("local/") and self.model.lower().endswith(".gguf")
        return f"local/{Path(self.model).name}" if is_local_file else self.model

    def to_json(self) -> str:
        """Return the endpoint as it is saved. `tools` and `bot` are left out unless they are set."""
        fields = asdict(self)
        for name in ("tools", "bot"):
            if not fields[name]:
                del fields[name]
        return json.dumps(fields)

    def connect(self, config: Config, pace: float = 0) -> Model:
        """Return the model. `pace` slows the offline one to that many seconds a word, so that a person can watch."""
        if self.bot == "table":
            return connect_table(self.model, config)
        if self.bot == "model":
            return self.connect_as_bot(config)
        if self.is_offline:
            return OfflineModel(pace, name=self.model)
        return self.connect_to_server(config)

    def connect_to_server(self, config: Config) -> Model:
        from .models.local import Local
        from .models.openai.server import Server

        overrides = Settings(tools=self.tools) if self.tools else Settings()
        if self.base_url:
            profile = Profile(base_url=self.base_url, model=self.model, key_variable=self.allowed_key_variable())
            return Server(merge_settings(config.defaults, profile, overrides))
        provider, _, name = self.model.partition("/")
        if provider == "local":
            return Local(name, merge_settings(config.defaults, overrides))
        return Server(merge_settings(profile_named(provider, config, name), overrides), provider)

    def connect_as_bot(self, config: Config) -> Model:
        """Return the model as a bot. Of the parameters in the config, it is sent only those of its own profile."""
        from .models.bots.model_bot import ModelBot

        profile = Profile() if self.base_url else config.profiles.get(self.model.partition("/")[0], Profile())
        model = replace(self, bot=None).connect(config)
        name = model.mask_secrets(self.label)
        return ModelBot(name, model, profile.sampling_parameters | profile.extra_body)

    def allowed_key_variable(self) -> str | None:
        """Return the environment variable whose key may be sent to `base_url`, or None to send no key."""
        if self.key_variable == "OPENAI_API_KEY" and self.base_url != openai_url():
            return "KESTREL_API_KEY"  # A resumed session's server may be one that OpenAI's key is no longer meant for.
        return self.key_variable or None


def connect_table(name: str, config: Config) -> Model:
    """Return the bot that a `[bots.NAME]` table describes."""
    from .models.bots.http_bot import HttpBot
    from .models.bots.model_bot import ModelBot
    from .models.openai.server import Server

    table = config.bots.get(config.find_bot(name) or name)
    if table is None:
        raise EndpointError(f"The bot '{name}' is no longer in the config. Put it back, or go on with --arch.")
    settings = {key: getattr(table, key) for key in table.model_fields_set if key in Profile.model_fields}
    if table.timeout_seconds:
        settings["first_byte_seconds"] = table.timeout_seconds
    profile = merge_settings(config.defaults, Profile(**settings))
    return HttpBot(name, table, profile) if table.url else ModelBot(name, Server(profile), table.extra_body)


def resolve_bot(name: str, base_url: str | None, resumed: Endpoint | None, config: Config) -> Endpoint:
    """Return the endpoint of a bot: the config's table of that name, or else the model, found as any other is."""
    name = name.strip()
    if not name:
        raise EndpointError("--bot needs a name: that of a [bots.NAME] table in the config, or a model's.")
    table_name = config.find_bot(name)
    if table_name:
        return Endpoint(table_name, bot="table")
    try:
        return replace(resolve_endpoint(name, base_url, resumed, config), bot="model")
    except UnknownModelError as error:
        known = f", only {', '.join(config.bots)}" if config.bots else ""
        raise EndpointError(f"The config has no bot '{name}'{known}. Is it a model? {error}") from None


def resolve_endpoint(model: str | None, base_url: str | None, resumed: Endpoint | None, config: Config) -> Endpoint:
    """Return the endpoint to use.

    The flags come first, then the resumed session, KESTREL_MODEL, the config and OpenAI's variables.
    """
    if resumed and not (model or base_url):
        return resumed
    resumed_server = resumed if resumed and resumed.base_url else None
    default_name = resumed_server.model if resumed_server else os.environ.get("KESTREL_MODEL", "")
    name = storable(model or default_name).strip()
    if model and name.lower() in OFFLINE_MODELS:
        return offline_endpoint(name)  # These names are never sent to a server, so they can be compared with one.
    if base_url:
        return Endpoint(name, validate_base_url(base_url))
    if not name and config.base_url:
        return Endpoint(config.model or "", config.base_url, config.key_variable)

    name = name or (config.model or "").strip()
    provider, slash, rest = name.partition("/")
    provider = provider.lower()
    if provider == "local" and rest:
        return Endpoint(f"local/{resolve_model_path(rest)}")
    if provider == "offline":
        return offline_endpoint(name)
    if provider in ("local", *PRESETS, *config.profiles):
        return Endpoint(provider + slash + rest)

    # The name gives no provider, so it is looked for on whichever server is known.
    if resumed_server:
        return Endpoint(name, resumed_server.base_url, resumed_server.key_variable)
    if config.base_url:
        return Endpoint(name, config.base_url, config.key_variable)
    return from_openai_variables(name)


def resolve_model_path(name: str) -> str:
    """Return the absolute path of the model file with this name, so that a session can find it from any folder.

    If there is no such file, return the name unchanged: it is taken as OWNER/REPO/FILE on Hugging Face.
    """
    with suppress(OSError, RuntimeError):
        for path in (Path(name).expanduser(), Path("/", name)):
            if path.is_file():
                return str(path.resolve())
    return name


def offline_endpoint(name: str) -> Endpoint:
    """Return one of the rule-based models, by a name in any letter case."""
    if name.lower() not in OFFLINE_MODELS:
        raise EndpointError(f"There is no model '{name}'. The rule-based ones are {' and '.join(OFFLINE_MODELS)}.")
    return Endpoint(name.lower())


def from_openai_variables(name: str) -> Endpoint:
    """Return the endpoint that OPENAI_BASE_URL or OPENAI_API_KEY implies. With neither and no name, it is offline."""
    if os.environ.get("OPENAI_BASE_URL"):
        return Endpoint(name, openai_url(), "OPENAI_API_KEY")
    if os.environ.get("OPENAI_API_KEY"):
        return Endpoint(f"openai/{name}".rstrip("/"))
    if name:
        presets = ", ".join(f"{preset}/" for preset in PRESETS)
        raise UnknownModelError(f"Say which server has '{name}': add --base-url URL, or start the name with {presets}.")
    return Endpoint()


def profile_named(name: str, config: Config, model: str = "") -> Profile:
    """Return a provider's settings: its preset, overridden by the user's defaults and then by their own profile."""
    if name not in config.profiles and name not in PRESETS:
        raise EndpointError(f"The profile '{name}' is no longer in the config. Choose another model with --model.")
    user_profile = config.profiles.get(name, Profile())
    preset = preset_named((user_profile.preset or name).lower())
    if user_profile.base_url and user_profile.base_url != preset.base_url:
        # The preset's key is not meant for this other server.
        preset = merge_settings(preset, Profile(key_variable=None, hosted=False))
    return merge_settings(preset, config.defaults, user_profile, Profile(model=model or user_profile.model))


def preset_named(name: str) -> Profile:
    """Return a preset. Those of OpenAI, llama.cpp and Ollama follow the address variables that their own tools read."""
    preset = PRESETS.get(name, Profile())
    if name == "openai" and openai_url() != preset.base_url:
        return merge_settings(preset, Profile(base_url=openai_url(), hosted=False))
    llama_port = os.environ.get("LLAMA_ARG_PORT", "").strip()
    if name == "llamacpp" and llama_port:
        return merge_settings(preset, Profile(base_url=validate_base_url(f"http://localhost:{llama_port}/v1")))
    ollama_host = os.environ.get("OLLAMA_HOST", "").strip(" \t\"'")
    if name == "ollama" and ollama_host:
        return merge_settings(preset, Profile(base_url=ollama_url(ollama_host)))
    return preset


def ollama_url(host: str) -> str:
    """Return the base URL for a value of OLLAMA_HOST, which is read as Ollama reads it."""
    has_scheme = "://" in host
    is_bare_ipv6 = not has_scheme and host.count(":") > 1 and "[" not in host
    if is_bare_ipv6:
        host = f"[{host}]"
    url = host if has_scheme else f"http://{host}"
    # The variable is also where the server listens, so "every address" means this computer.
    url = EVERY_IPV4_ADDRESS.sub("://127.0.0.1", url).replace("://[::]", "://[::1]")
    address = urlsplit(validate_base_url(url))
    default_port = "" if address.port or has_scheme else f":{OLLAMA_PORT}"
    return f"{address.scheme}://{address.netloc}{default_port}{address.path.removesuffix('/v1')}/v1"


def merge_settings(*layers: Settings) -> Profile:
    """Return a profile in which each layer overrides those before it, in the keys that it sets."""
    return Profile(**{key: getattr(layer, key) for layer in layers for key in layer.model_fields_set})


def openai_url() -> str:
    """Return the address that OPENAI_API_KEY is meant for."""
    return validate_base_url(os.environ.get("OPENAI_BASE_URL") or PRESETS["openai"].base_url)


def validate_base_url(base_url: str) -> str:
    """Return a base URL without a trailing slash, or raise EndpointError if it is not valid."""
    try:
        return check_base_url(base_url)
    except ValueError as error:
        raise EndpointError(f"That address cannot be used: {error}.") from None
