"""Say how to install one of Kestrel's extras into the environment that it is running in."""

import sys
from importlib.util import find_spec
from pathlib import Path

# A module that shows that each extra is installed.
MODULES_BY_EXTRA = {"local": "xllamacpp", "mcp": "mcp", "serve": "fastapi"}


def install_command(extra: str) -> str:
    """Return the command that adds an extra, when it is run in Kestrel's folder."""
    # Installing a tool again replaces its extras, so those that it has are named too.
    extras = ",".join(name for name, module in MODULES_BY_EXTRA.items() if name == extra or find_spec(module))
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return f"uv tool install '.[{extras}]'"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx install --force '.[{extras}]'"
    installer = "pip" if find_spec("pip") else "uv pip"
    return f"{installer} install '.[{extra}]'"
