"""What the command line asks the app to open."""

from pathlib import Path

from ...agents.models.tool_setting import ToolSetting
from ...frozen import Frozen

# In the app, the offline model takes this many seconds for each word, so that a person can watch it work.
APP_PACE = 0.015


class ChatOptions(Frozen):
    """The options of `kestrel` with no command."""

    continue_latest: bool = False
    session: str | None = None
    arch: str | None = None
    customer: str | None = None
    model: str | None = None
    base_url: str | None = None
    tools: ToolSetting | None = None
    reader: str | None = None
    max_tokens: int | None = None
    store: Path | None = None
    trust: bool = False
