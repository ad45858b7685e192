"""What the user's `config.toml` may hold, and reading it."""

import difflib
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError, field_validator

from .config_file import ConfigError, read_config_file
from .home import config_file
from .models.bots.table import BotTable
from .models.profiles import PRESETS, Prices, Profile, Settings, StrictModel, check_base_url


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
    table = read_config_file()
    if not table:
        return Config.model_construct()  # This saves building the validator.
    try:
        return Config.model_validate(table)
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
