"""The settings for talking to a model server, and a preset for each well-known provider.

To add an OpenAI-compatible provider, add one entry to `PRESETS` at the end of this file.
"""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from .protocol import DEFAULT_MAX_TOKENS
from .tool_setting import ToolSetting

Rate = Annotated[float, Field(ge=0, le=10**6)]
Api = Literal["chat", "responses"]
IGNORE_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable())
    except ValueError:
        return False


def check_base_url(address: str) -> str:
    """Return a base URL without a trailing slash. Raise ValueError if it is malformed or could hold a secret."""
    url = address.strip().rstrip("/")
    if not is_web_address(url):
        raise ValueError("the base URL must be a web address such as http://localhost:8080/v1")
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query:
        raise ValueError("the base URL is saved, so it cannot hold a password or a query: put the key in a variable")
    return url


def check_variable_name(name: str) -> str:
    """Return an environment variable's name. Raise ValueError for anything else, which may be a pasted key."""
    if not (name.isidentifier() and name.isupper()):
        raise ValueError("this takes the name of an environment variable, such as MY_API_KEY, and never the key")
    return name


class StrictModel(BaseModel):
    """A read-only table of the config file that rejects unknown keys, infinity and NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Prices(StrictModel):
    """A model's prices, in US dollars for a million tokens."""

    input: Rate
    output: Rate
    cached: Rate | None = None
    cache_write: Rate | None = None


class Settings(StrictModel):
    """The settings that can be given for one server, or under `[defaults]` for all of them."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int = Field(default=DEFAULT_MAX_TOKENS, ge=1, le=10**9)
    context: int | None = Field(default=None, ge=1, le=10**9)
    parallel: int = Field(default=2, ge=1, le=1000)
    retries: int = Field(default=3, ge=0, le=100)
    first_byte_seconds: float = Field(default=300, gt=0)
    stall_seconds: float = Field(default=90, gt=0)
    tools: Annotated[ToolSetting, IGNORE_CASE] = "auto"

    @property
    def sampling_parameters(self) -> dict[str, JsonValue]:
        """The sampling parameters to send. Some models refuse any temperature, so there is none unless it is set."""
        return {} if self.temperature is None else {"temperature": self.temperature}


class Profile(Settings):
    """Everything needed to call one server: its address, the model, where to find the key, and the settings."""

    preset: str | None = None  # The entry of `PRESETS` that this profile builds on.
    base_url: Annotated[str, AfterValidator(check_base_url)] = ""
    model: str = ""
    key_variable: Annotated[str, AfterValidator(check_variable_name)] | None = None
    api: Annotated[Api, IGNORE_CASE] = "chat"
    limit_field: Annotated[Literal["max_tokens", "max_completion_tokens"], IGNORE_CASE] = "max_tokens"
    hosted: bool = False  # A hosted server always needs a key, and is not probed to see which software it runs.
    extra_body: dict[str, JsonValue] = {}  # Added to the body of every request.
    prices: Prices | None = None


def preset(**fields: Any) -> Profile:
    """Return a profile without validating it, which would slow every start. A test validates each of `PRESETS`."""
    return Profile.model_construct(_fields_set=set(fields), **fields)


def hosted_provider(base_url: str, key_variable: str, api: Api = "chat") -> Profile:
    """Return the preset for a provider's hosted API, which needs a key and can take more calls at once."""
    return preset(base_url=base_url, key_variable=key_variable, api=api, hosted=True, parallel=8)


# Servers have two ways of turning a model's thinking off.
NO_THINKING: dict[str, JsonValue] = {"chat_template_kwargs": {"enable_thinking": False}}
NO_REASONING: dict[str, JsonValue] = {"reasoning_effort": "none"}

# One entry is all that a provider needs. With
#
#     "acme": hosted_provider("https://api.acme.example/v1", "ACME_API_KEY"),
#
# `--model acme/NAME` works, the model picker lists it, and a profile in the config can say `preset = "acme"`.
# Names are in lower case. An entry can set any field of `Profile`.
PRESETS = {
    # Servers that the user runs.
    "ollama": preset(base_url="http://localhost:11434/v1", extra_body=NO_REASONING),
    "llamacpp": preset(base_url="http://localhost:8080/v1", key_variable="LLAMA_API_KEY", extra_body=NO_THINKING),
    "lmstudio": preset(base_url="http://localhost:1234/v1", key_variable="LM_API_TOKEN", extra_body=NO_REASONING),
    "vllm": preset(base_url="http://localhost:8000/v1", key_variable="VLLM_API_KEY", extra_body=NO_THINKING),
    # Hosted providers.
    "openai": hosted_provider("https://api.openai.com/v1", "OPENAI_API_KEY", api="responses"),
    "openrouter": hosted_provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "gemini": hosted_provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "anthropic": hosted_provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
}
