"""Say how to install one of Kestrel's extras into the environment that it is running in."""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGE = "kestrel-sim"
# A module that shows that each extra is installed.
MODULES_BY_EXTRA = {"local": "xllamacpp", "mcp": "mcp", "serve": "fastapi"}


def install_advice(extra: str) -> str:
    """Return the words that say how to add an extra, such as "run `pip install ...`"."""
    url = source_url()
    command = install_command(extra, url)
    return f"run `{command}`" if url else f"in Kestrel's folder, run `{command}`"


def source_url() -> str | None:
    """Return the URL of the repository or the wheel that Kestrel was installed from. A folder gives None."""
    from importlib.metadata import distribution  # It is slow to import, and needed only for an error.

    match json.loads(distribution(PACKAGE).read_text("direct_url.json") or "{}"):
        case {"url": url, "vcs_info": {"vcs": vcs, "commit_id": commit}}:
            return f"{vcs}+{url}@{commit}"
        case {"url": url, "archive_info": _}:
            return str(url)
    return None


def install_command(extra: str, url: str | None) -> str:
    """Return the command that installs Kestrel with an extra, from a URL or else from the current folder."""
    # Installing a tool again replaces its extras, so those that it has are named too.
    extras = ",".join(name for name, module in MODULES_BY_EXTRA.items() if name == extra or find_spec(module))
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return f"uv tool install {requirement(extras, url)}"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx install --force {requirement(extras, url)}"
    installer = "pip" if find_spec("pip") else "uv pip"
    return f"{installer} install {requirement(extra, url)}"


def requirement(extras: str, url: str | None) -> str:
    """Return the argument that names Kestrel and some extras to an installer, quoted for a shell."""
    return shlex.quote(f"{PACKAGE}[{extras}] @ {url}" if url else f".[{extras}]")
