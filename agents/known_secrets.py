"""Gather the keys and the servers' addresses that this computer knows, for imports and exports to mask."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..policies.loading.files import FileError
from ..policies.loading.folder import SETTINGS_FILE, StoreReader
from ..policies.loading.toml_tables import read_table
from ..policies.settings import ServerSettings, Settings
from ..transcripts.privacy.secrets import Secrets
from ..transcripts.storage.session import Session
from .config import Config, read_config
from .configured_keys import configured_keys
from .endpoint import Endpoint, EndpointError, profile_named
from .mcp_servers.credentials import secrets_of
from .models.profiles import is_web_address


def known_secrets(endpoints: Iterable[str | None] = (), folders: Iterable[str | None] = ()) -> Secrets:
    """Return the secrets of the config, of some saved endpoints, and of the MCP servers in some stores' folders."""
    config = read_config()
    keys = configured_keys(config)
    urls = [config.base_url, os.environ.get("OPENAI_BASE_URL")]
    urls += (profile.base_url for profile in config.profiles.values())
    urls += (bot.url or bot.base_url for bot in config.bots.values())
    urls += (url_of(endpoint, config) for endpoint in map(Endpoint.from_json, set(endpoints)) if endpoint)
    for server in mcp_servers_in(folders):
        keys.update(secrets_of(server))
        urls.append(server.url)
    return Secrets(frozenset(keys), frozenset(url for url in urls if url and is_web_address(url)))


def session_secrets(session: Session) -> Secrets:
    """Return the secrets that a session may have met, or the lanes that are exported with it."""
    sessions = session.log.sessions
    entries = [session.entry, *sessions.lanes(session.id), *sessions.lanes(session.entry.parent or "")]
    return known_secrets((entry.endpoint for entry in entries), (entry.folder for entry in entries))


def url_of(endpoint: Endpoint, config: Config) -> str | None:
    """Return the address of an endpoint's server, if it has one that can still be told."""
    with suppress(EndpointError):
        return endpoint.base_url or profile_named(endpoint.model.partition("/")[0], config).base_url
    return None


def mcp_servers_in(folders: Iterable[str | None]) -> Iterator[ServerSettings]:
    """Yield the MCP servers of each store whose settings can still be read. None of a store's code is run."""
    for folder in set(filter(None, folders)):
        with suppress(FileError, OSError):
            path = StoreReader(Path(folder)).find(SETTINGS_FILE)
            yield from read_table(path, Settings).mcp.values() if path else ()
