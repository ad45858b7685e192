"""Redraw the pictures in this folder from the real app, on the rule-based models."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from textual.pilot import Pilot

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.formats.sources import open_source
from kestrel.tui.app import KestrelApp


async def save(pilot: Pilot[None], name: str) -> None:
    await pilot.pause(0.5)
    picture = re.sub(r"@font-face \{.*?\}", "", pilot.app.export_screenshot(simplify=True), flags=re.DOTALL)
    Path(__file__).with_name(f"{name}.svg").write_text(picture, encoding="utf-8")


async def main() -> None:
    workspace = Workspace(pace=0.015)
    chat = workspace.start(parse_architecture("skills"))
    await chat.send("I'm Silver. What does 8 kg to zone 5 cost? Zip 98101.")
    chat.switch(parse_architecture("handoffs"))
    await chat.send("And for Gold?")
    async with KestrelApp(workspace, chat).run_test(size=(120, 40)) as pilot:
        await save(pilot, "chat")
    workspace = Workspace(pace=0.015)
    async with KestrelApp(workspace, workspace.start()).run_test(size=(120, 37)) as pilot:
        await pilot.pause(0.5)
        await pilot.press("ctrl+g")
        await pilot.pause(6)
        await save(pilot, "compare")
    workspace = Workspace()
    [example] = open_source(workspace.log, "missed-handoff")
    async with KestrelApp(workspace, workspace.start(), lambda chat: chat.replay(example)).run_test(
        size=(120, 33)
    ) as pilot:
        await pilot.pause(0.5)
        await pilot.press("end")
        await save(pilot, "replay")


with tempfile.TemporaryDirectory() as home:
    os.environ |= {"KESTREL_HOME": home, "KESTREL_MODEL": "offline"}
    asyncio.run(main())
