"""Read and update the user's `config.toml` as TOML. `config.py` checks what it holds."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..policies.loading.files import FileError, nesting_error, read_text
from ..policies.loading.nesting import find_too_deep_line
from .errors import InputError
from .home import config_file

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


class ConfigError(InputError):
    """The config file cannot be used. The message names the file and the key, and never a value."""


def read_config_file() -> dict[str, Any]:
    """Return the config file's values. There are none if there is no file."""
    return parse_config_file().unwrap() if config_file().exists() else {}


def parse_config_file() -> "TOMLDocument":
    """Return the config file as TOML, or an empty document if there is no file."""
    import tomlkit  # With no config file, a start does without it.
    from tomlkit.exceptions import TOMLKitError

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
    write_atomically(config_file().resolve(), document.as_string())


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
