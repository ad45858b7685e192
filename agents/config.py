"""Where Kestrel keeps things, and the user's `config.toml`."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Literal

import tomlkit
from platformdirs import user_config_path, user_data_path
from pydantic import AfterValidator, Field, ValidationError, field_validator
from tomlkit.exceptions import TOMLKitError

from .errors import InputError
from .models.profiles import PRESETS, Prices, Profile, Settings, StrictModel, check_base_url


class ConfigError(InputError):
    """The config file cannot be used. The message names the file and the key, and never a value."""


class Config(StrictModel):
    model: str | None = None
    base_url: Annotated[str, AfterValidator(check_base_url)] | None = None
    key_variable: Literal["KESTREL_API_KEY", "OPENAI_API_KEY", ""] = "KESTREL_API_KEY"
    theme: str | None = None
    defaults: Settings = Settings()
    profiles: dict[str, Profile] = Field(default_factory=dict)

    @field_validator("profiles")
    @classmethod
    def each_has_a_server(cls, profiles: dict[str, Profile]) -> dict[str, Profile]:
        for name, profile in profiles.items():
            preset = (profile.preset or name).lower()
            if "/" in name or name.lower() in ("offline", "local"):
                raise ValueError(f"'{name}' cannot be a profile's name")
            if preset not in PRESETS and (profile.preset or not profile.base_url):
                raise ValueError(f"'{name}' needs a base_url, or a preset from {', '.join(PRESETS)}")
        return {name.lower(): profile for name, profile in profiles.items()}


def data_folder() -> Path:
    return own_folder() or user_data_path("kestrel", appauthor=False)


def config_file() -> Path:
    return (own_folder() or user_config_path("kestrel", appauthor=False)) / "config.toml"


def own_folder() -> Path | None:
    return Path(home).expanduser() if (home := os.environ.get("KESTREL_HOME")) else None


def read_config() -> Config:
    try:
        return Config.model_validate(document().unwrap())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            known = [*Config.model_fields, *Profile.model_fields, *Prices.model_fields]
            close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), known, 1)
            close = ["key_variable"] if "key" in str(fault["loc"][-1]).lower() else close
            hint = "it belongs in another table" if close == [fault["loc"][-1]] else f"did you mean {''.join(close)}"
            cause = "there is no such key here" + (f"; {hint}" if close else "")
        raise ConfigError(f"{config_file()}: {'.'.join(map(str, fault['loc']))}: {cause}.") from None


def document() -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(config_file().read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return tomlkit.document()
    except UnicodeDecodeError:
        raise ConfigError(f"{config_file()} is not UTF-8 text. Save it as UTF-8.") from None
    except TOMLKitError as error:
        raise ConfigError(f"{config_file()} is not valid TOML: {error}.") from None


def remember(**values: str | None) -> None:
    """Set or remove top-level keys, leaving the rest of the file, comments and all, as it is."""
    settings = document()
    for key, value in values.items():
        if value is None:
            settings.pop(key, None)
        else:
            settings[key] = value
    path = config_file().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.touch(mode=0o600)
    try:
        draft.write_text(tomlkit.dumps(settings), encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
