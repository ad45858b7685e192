"""The coding job: a file held in memory, tools to write and test it, and its grading in the sandbox."""

import re
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from ...policies.cases import Case
from ...policies.store import Store
from ...policies.supply.coding_task import FILE, PUBLIC, as_call, hidden
from ...transcripts.events import Tested
from ...transcripts.grading.verdict import TOLERANCE
from ...transcripts.state import State
from .. import prompts, sandbox
from ..tools import Refusal, Tool, tool
from .jobs import Measured

if TYPE_CHECKING:
    from ..engine.turn import Turn

FILE_LIMIT = 100_000
NO_FILE = f"{FILE} has not been written yet."


class Coding(Measured):
    manner = (
        f"If you are the one to finish the work, save {FILE} with `write_file`, run `run_tests`, mend what fails, and "
        "then reply in a sentence. Code that is only in a reply is not saved."
    )
    effort = 2
    content: str | None = None
    author: str | None = None

    def goal(self, store: Store) -> str:
        return (
            f"You work in engineering at {store.name}. {prompts.WRITE_CODE} The customer here is a developer who needs "
            "the store's rules as Python. Those rules and figures are the store's own, so take each from its policies "
            f"and never guess one. The code runs in a sandbox. {sandbox.ABOUT}"
        )

    def tools(self, store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
        return {}

    @cached_property
    def owners_tools(self) -> tuple[Tool, ...]:
        return (tool(self.read_file), tool(self.write_file), tool(self.run_tests))

    async def read_file(self, turn: "Turn") -> str:
        """Read kestrel.py."""
        return self.content or NO_FILE

    async def write_file(self, turn: "Turn", content: str) -> str | Refusal:
        """Save the whole of kestrel.py, in place of what was there."""
        if len(content) > FILE_LIMIT:
            return Refusal(f"Not saved: the limit is {FILE_LIMIT:,} characters.")
        self.content, self.author = content, turn.record.calls[turn.within[-1]].agent
        return f"Saved {FILE}."

    async def run_tests(self, turn: "Turn") -> str:
        """Run the public tests on kestrel.py."""
        return await self.public_failures() or f"All {len(PUBLIC)} public tests pass. There are hidden ones too."

    async def fault(self, reply: str, message: str, store: Store) -> str | None:
        return await self.public_failures()

    async def public_failures(self) -> str | None:
        if self.content is None:
            return NO_FILE
        failed = [(case, got) for case in PUBLIC if (got := await failure(self.content, case))]
        lines = (f"{as_call(case)} should be {case.working.answer}. {got}" for case, got in failed)
        return "\n".join([f"{len(failed)} of {len(PUBLIC)} public tests fail.", *lines]) if failed else None

    async def grade(self) -> Tested:
        """Called once the turn is over, so nothing of a hidden test can reach an agent."""
        passed = [self.content is not None and not await failure(self.content, case) for case in hidden()]
        return Tested(sum(passed), len(passed), agent=self.author)


async def failure(content: str, case: Case) -> str | None:
    """The right answer stays outside the sandbox, where the file cannot read it or claim to have matched it."""
    program = re.sub(r"(?m)^from __future__ import annotations\b", "", content)  # The sandbox does without it.
    ran = await sandbox.run(f"{program}\nprint()\nprint({as_call(case)})", FILE)
    if ran.error:
        return ran.error[-400:]
    got = ran.printed.strip().rpartition("\n")[2]
    try:
        right = abs(Decimal(got) - case.working.answer) <= TOLERANCE
    except ArithmeticError:
        right = False
    return None if right else f"It gave {got[:80]}."
