"""The values of --tools. They have their own module so that the command line need not import pydantic."""

from typing import Literal

ToolSetting = Literal["auto", "native", "schema"]
