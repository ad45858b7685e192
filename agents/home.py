"""Find the folders in which Kestrel keeps the user's data and config."""

import os
from pathlib import Path

from platformdirs import user_config_path, user_data_path


def data_folder() -> Path:
    """Return the folder where sessions and other data are kept."""
    return kestrel_home() or user_data_path("kestrel", appauthor=False)


def config_file() -> Path:
    """Return the path of the config file, which need not exist."""
    folder = kestrel_home() or user_config_path("kestrel", appauthor=False)
    return folder / "config.toml"


def kestrel_home() -> Path | None:
    """Return the folder that KESTREL_HOME names, if it is set. It takes the place of the platform's folders."""
    home = os.environ.get("KESTREL_HOME")
    return Path(home).expanduser() if home else None
