"""While a command waits, say on standard error what for: a download, a long prompt, or another try."""

import asyncio
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from ...agents.engine.conversation import Conversation
from ...agents.workspace import Workspace
from ...transcripts.display import text
from .output import aside

FRAME_SECONDS = 0.05


async def narrate(workspace: Workspace, chats: Sequence[Conversation]) -> None:
    """Runs until it is cancelled."""
    bar = Progress(
        BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), console=Console(stderr=True), transient=True
    )
    task, told = bar.add_task(""), set[object]()
    try:
        while True:
            doing = next((model.progress for model in workspace.models.values() if model.progress), None)
            if doing and doing.text not in told:
                told.add(doing.text)
                aside(doing.text)
                bar.reset(task)
            if doing and doing.total and bar.console.is_terminal:
                bar.update(task, completed=doing.done, total=doing.total)
                bar.start()
            elif bar.live.is_started:
                bar.stop()
            for turn in (chat.session.state.turn for chat in chats if chat.is_busy):
                if turn and turn.waited and turn.waited not in told and turn.waited.seconds:
                    told.add(turn.waited)
                    aside(text.describe_wait(turn, turn.waited.at))
            await asyncio.sleep(FRAME_SECONDS)
    finally:
        if bar.live.is_started:
            bar.stop()
