"""Choose which model answers, and which key it may be sent."""

import json
import os
import re
from dataclasses import asdict, dataclass
from urllib.parse import urlsplit

from ..transcripts.events import storable
from .config import Config
from .errors import InputError
from .models.local import Local, resolve_model_path
from .models.offline import Offline
from .models.openai.server import Server
from .models.profiles import PRESETS, Profile, Settings, ToolSetting, check_base_url
from .models.protocol import Model


class EndpointError(InputError):
    """The flags, the config and the environment do not name a usable model."""


@dataclass(frozen=True)
class Endpoint:
    """A model as it was asked for, which is what a session remembers.

    With a base URL, the name is literal. `tools` outranks the setting of that name in the config.
    """

    model: str = "offline"
    base_url: str | None = None
    key_variable: str = "KESTREL_API_KEY"
    tools: ToolSetting | None = None

    @classmethod
    def from_json(cls, saved: str | None) -> "Endpoint | None":
        """Read the endpoint that a session or a run has saved, if it has one."""
        return cls(**json.loads(saved)) if saved else None

    def json(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value or key != "tools"})

    def connect(self, config: Config, pace: float = 0) -> Model:
        """`pace` slows the offline model to that many seconds a word, so that a person can watch it work."""
        source, _, name = self.model.partition("/")
        asked = Settings(tools=self.tools) if self.tools else Settings()
        if self.base_url:
            # A resumed session may point at a server that OPENAI_API_KEY is no longer meant for.
            withheld = self.key_variable == "OPENAI_API_KEY" and self.base_url != openai_url()
            variable = "KESTREL_API_KEY" if withheld else self.key_variable
            own = Profile(base_url=self.base_url, model=self.model, key_variable=variable or None)
            return Server(layered(config.defaults, own, asked))
        if source == "offline":
            return Offline(pace)
        if source == "local":
            return Local(name, layered(config.defaults, asked))
        return Server(layered(profile_named(source, config, name), asked), source)


def choose(model: str | None, base_url: str | None, resumed: Endpoint | None, config: Config) -> Endpoint:
    """Flags come first, then the resumed session, KESTREL_MODEL, the config and OpenAI's variables."""
    if resumed and not (model or base_url):
        return resumed
    served = resumed if resumed and resumed.base_url else None
    name = storable(model or (served.model if served else os.environ.get("KESTREL_MODEL", ""))).strip()
    if base_url:
        return Endpoint(name, checked_url(base_url))
    if not name and config.base_url:
        return Endpoint(config.model or "", config.base_url, config.key_variable)
    name = name or (config.model or "").strip()
    source, slash, rest = name.partition("/")
    if source.lower() == "local" and rest:
        return Endpoint(f"local/{resolve_model_path(rest)}")
    if source.lower() in ("offline", "local", *PRESETS, *config.profiles):
        return Endpoint(source.lower() + slash + rest)
    if served:
        return Endpoint(name, served.base_url, served.key_variable)
    if config.base_url:
        return Endpoint(name, config.base_url, config.key_variable)
    return from_openai_variables(name)


def from_openai_variables(name: str) -> Endpoint:
    if os.environ.get("OPENAI_BASE_URL"):
        return Endpoint(name, openai_url(), "OPENAI_API_KEY")
    if os.environ.get("OPENAI_API_KEY"):
        return Endpoint(f"openai/{name}".rstrip("/"))
    if name:
        presets = ", ".join(f"{preset}/" for preset in PRESETS)
        raise EndpointError(f"Say which server has '{name}': add --base-url URL, or start the name with {presets}.")
    return Endpoint()


def profile_named(name: str, config: Config, model: str = "") -> Profile:
    """A preset, with the user's defaults over it and then their profile of that name."""
    if name not in config.profiles and name not in PRESETS:
        raise EndpointError(f"The profile '{name}' is no longer in the config. Choose another model with --model.")
    own = config.profiles.get(name, Profile())
    preset = preset_named((own.preset or name).lower())
    if own.base_url and own.base_url != preset.base_url:
        preset = layered(preset, Profile(key_variable=None, hosted=False))  # Its key is not for this other server.
    return layered(preset, config.defaults, own, Profile(model=model or own.model))


def preset_named(name: str) -> Profile:
    """Three presets can be moved by the variables that their own tools read."""
    preset = PRESETS.get(name, Profile())
    if name == "openai" and openai_url() != preset.base_url:
        return layered(preset, Profile(base_url=openai_url(), hosted=False))
    if name == "llamacpp" and (port := os.environ.get("LLAMA_ARG_PORT", "").strip()):
        return layered(preset, Profile(base_url=checked_url(f"http://localhost:{port}/v1")))
    if name == "ollama" and (host := os.environ.get("OLLAMA_HOST", "").strip(" \t\"'")):
        return layered(preset, Profile(base_url=ollama_url(host)))
    return preset


def ollama_url(host: str) -> str:
    """Read OLLAMA_HOST as Ollama does. It is also where the server listens, so "every address" means this computer."""
    has_scheme = "://" in host
    if not has_scheme and host.count(":") > 1 and "[" not in host:
        host = f"[{host}]"
    url = host if has_scheme else f"http://{host}"
    url = re.sub(r"://(0\.0\.0\.0(?![^:/])|(?=:))", "://127.0.0.1", url).replace("://[::]", "://[::1]")
    address = urlsplit(checked_url(url))
    port = "" if address.port or has_scheme else ":11434"
    return f"{address.scheme}://{address.netloc}{port}{address.path.removesuffix('/v1')}/v1"


def layered(*layers: Settings) -> Profile:
    """Each layer overrides those before it, in the keys that it sets."""
    return Profile(**{key: getattr(layer, key) for layer in layers for key in layer.model_fields_set})


def openai_url() -> str:
    return checked_url(os.environ.get("OPENAI_BASE_URL") or PRESETS["openai"].base_url)


def checked_url(base_url: str) -> str:
    try:
        return check_base_url(base_url)
    except ValueError as error:
        raise EndpointError(f"That address will not do: {error}.") from None
