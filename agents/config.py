"""Read and update the user's `config.toml`."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Literal

import tomlkit
from pydantic import AfterValidator, Field, ValidationError, field_validator
from tomlkit.exceptions import TOMLKitError

from ..policies.loading.files import FileError, nesting_error, read_text
from ..policies.loading.nesting import find_too_deep_line
from .errors import InputError
from .home import config_file
from .models.bots.table import BotTable
from .models.profiles import PRESETS, Prices, Profile, Settings, StrictModel, check_base_url


class ConfigError(InputError):
    """The config file cannot be used. The message names the file and the key, and never a value."""


class Config(StrictModel):
    """The contents of `config.toml`."""

    model: str | None = None
    base_url: Annotated[str, AfterValidator(check_base_url)] | None = None
    key_variable: Literal["KESTREL_API_KEY", "OPENAI_API_KEY", ""] = "KESTREL_API_KEY"
    reader: str | None = None
    theme: str | None = None
    defaults: Settings = Settings()
    profiles: dict[str, Profile] = Field(default_factory=dict)
    bots: dict[str, BotTable] = Field(default_factory=dict)

    @field_validator("profiles")
    @classmethod
    def validate_profiles(cls, profiles: dict[str, Profile]) -> dict[str, Profile]:
        """Check that each profile has a usable name and a server, and return them with their names in lower case."""
        for name, profile in profiles.items():
            preset = (profile.preset or name).lower()
            if "/" in name or name.lower() in ("offline", "local"):
                raise ValueError(f"'{name}' cannot be a profile's name")
            if preset not in PRESETS and (profile.preset or not profile.base_url):
                raise ValueError(f"'{name}' needs a base_url, or a preset from {', '.join(PRESETS)}")
        return {name.lower(): profile for name, profile in profiles.items()}

    @field_validator("bots")
    @classmethod
    def validate_bots(cls, bots: dict[str, BotTable]) -> dict[str, BotTable]:
        if len({name.lower() for name in bots}) < len(bots):
            raise ValueError("two of the names differ only in letter case")
        return bots

    def find_bot(self, name: str) -> str | None:
        """Return a bot's name as its table spells it, or None if there is no such table."""
        return next((known for known in self.bots if known.lower() == name.lower()), None)


def read_config() -> Config:
    """Return the user's config, or raise ConfigError for its first mistake."""
    try:
        return Config.model_validate(parse_config_file().unwrap())
    except ValidationError as error:
        detail = error.errors()[0]
        key_path = [str(part) for part in detail["loc"]]
        if detail["type"] == "extra_forbidden":
            cause = describe_unknown_key(key_path[-1], is_of_bot=key_path[0] == "bots")
        else:
            cause = detail["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{config_file()}: {'.'.join(key_path)}: {cause}.") from None


def describe_unknown_key(key: str, is_of_bot: bool) -> str:
    """Say that a key is unknown, with the one that was probably meant."""
    cause = "there is no such key here"
    suggestion = closest_key(key.lower(), is_of_bot)
    if suggestion is None:
        return cause
    if suggestion == key:
        return f"{cause}; it belongs in another table"
    return f"{cause}; did you mean {suggestion}"


def closest_key(key: str, is_of_bot: bool) -> str | None:
    """Return the known key that is most like an unknown one: a bot's key, or else one from any other table."""
    if "key" in key and not (is_of_bot and "head" in key):
        return "key_variable"  # The config holds the name of an API key's variable, and never the key.
    tables = (BotTable, Prices) if is_of_bot else (Config, Profile, Prices)
    known_keys = [name for table in tables for name in table.model_fields]
    matches = difflib.get_close_matches(key, known_keys, n=1)
    return matches[0] if matches else None


def parse_config_file() -> tomlkit.TOMLDocument:
    """Return the config file as TOML, or an empty document if there is no file."""
    path = config_file()
    if not path.exists():
        return tomlkit.document()
    try:
        text = read_text(path)
        if find_too_deep_line(text):
            raise nesting_error(path, text)
        return tomlkit.parse(text)
    except FileError as error:
        raise ConfigError(str(error)) from None
    except TOMLKitError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.") from None


def update_config(**values: str | None) -> None:
    """Set or remove top-level keys, leaving the rest of the file, comments and all, as it is."""
    document = parse_config_file()
    for key, value in values.items():
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
    write_atomically(config_file().resolve(), tomlkit.dumps(document))


def write_atomically(path: Path, text: str) -> None:
    """Replace a file with one that only the user can read, so that no reader sees it half written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(f".{os.getpid()}.tmp")
    temporary_path.touch(mode=0o600)
    try:
        temporary_path.write_text(text, encoding="utf-8")
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
