"""The values of --tools, apart from the other settings so that reading the command line does not build those."""

from typing import Literal

ToolSetting = Literal["auto", "native", "schema"]
