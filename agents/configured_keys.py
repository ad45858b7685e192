"""Find the API keys that the config and the environment give."""

import os

from ..transcripts.privacy.keys import is_secret_name, secrets_in_url
from .config import Config
from .models.profiles import PRESETS

SERVE_TOKEN_VARIABLE = "KESTREL_SERVE_TOKEN"


def key_variables(config: Config) -> set[str]:
    """Return the name of each environment variable that may hold the API key of a model or a bot."""
    profiles = (*PRESETS.values(), *config.profiles.values())
    names = [*(profile.key_variable for profile in profiles), *(bot.key_variable for bot in config.bots.values())]
    return {"KESTREL_API_KEY", *filter(None, names)}


def configured_keys(config: Config) -> set[str]:
    """Return every key of a model or a bot, whichever is in use. A bot may have one in its URL or its headers."""
    keys = {os.environ.get(name, "").strip() for name in (*key_variables(config), SERVE_TOKEN_VARIABLE)}
    for bot in config.bots.values():
        keys.update(secrets_in_url(bot.url))
        keys.update(value.split()[-1] for name, value in bot.headers.items() if is_secret_name(name))
    return keys - {""}
