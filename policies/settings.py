"""The tables of a store's store.toml."""

import re
from datetime import date
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .tables import Table

DEFAULT_TOOL_SECONDS = 30
DEFAULT_START_SECONDS = 30

Line = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"\S")]
# A list that may be written as its only item.
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Lines = Annotated[list[Line], OneOrMore]
Seconds = Annotated[float, Field(gt=0, le=3600)]


def check_variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("it takes the name of an environment variable, and never the value")
    return name


def check_url(url: str) -> str:
    """Refuse a URL that has no host or a bad port, without quoting it, since it may hold a key."""
    try:
        address = urlsplit(url)
        is_valid = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("it must be an http or https address, such as http://localhost:8000/mcp")
    return url


VariableName = Annotated[str, AfterValidator(check_variable_name)]


class ToolSettings(Table):
    """A `[tools.NAME]` table. None means that it does not say."""

    approval: bool | None = None
    read_only: bool | None = None
    timeout: Seconds = DEFAULT_TOOL_SECONDS


class ServerSettings(Table):
    """An `[mcp.NAME]` table. `allow` names the tools that may have their effects when nobody is there to approve.

    `env` names the environment variables that a command is given, and `key_variable` the one with a URL's bearer token.
    """

    command: Annotated[list[str], Field(min_length=1)] | None = None
    url: Annotated[str, AfterValidator(check_url)] | None = None
    allow: Lines = Field(default_factory=list)
    env: Annotated[list[VariableName], OneOrMore] = Field(default_factory=list)
    key_variable: VariableName | None = None
    start_timeout: Seconds = DEFAULT_START_SECONDS

    @model_validator(mode="after")
    def check_one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("it needs either a command or a url")
        if self.url and self.env:
            raise ValueError("env is for a command. With a url, key_variable names the variable that holds a token")
        if self.command and self.key_variable:
            raise ValueError("key_variable is for a url. With a command, env names the variables to pass")
        return self

    @property
    def variables(self) -> list[str]:
        """The names of the environment variables whose values the server is given."""
        return [self.key_variable] if self.key_variable else self.env


class Settings(Table):
    """The whole file.

    `customers` names the table of the records that one can sign in from. `calculator` names the functions in tools.py
    that work out figures for the `rules` architecture.
    """

    name: Line | None = None
    currency: Line | None = None
    today: date | None = None
    customers: Line | None = None
    starters: Lines = Field(default_factory=list)
    calculator: Lines = Field(default_factory=list)
    teams: dict[str, Annotated[Lines, Field(min_length=1)]] = Field(default_factory=dict)
    tools: dict[str, ToolSettings] = Field(default_factory=dict)
    mcp: dict[str, ServerSettings] = Field(default_factory=dict)
