"""The coding job: a file held in memory, tools to write and test it, and its grading in the sandbox."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from ...policies.cases import Case, CodingTask
from ...policies.store import Store
from ...transcripts.events import Tested
from ...transcripts.grading.verdict import TOLERANCE
from .. import prompts, sandbox
from ..engine.context import TurnContext
from ..tools import Tool, ToolError, tool
from .jobs import Measured

FILE_LIMIT = 100_000
MANNER = (
    "If you are the one to finish the work, save {file} with `write_file`, run `run_tests`, mend what fails, and "
    "then reply in a sentence. Code that is only in a reply is not saved."
)


@dataclass(kw_only=True)
class Coding(Measured):
    """The job of writing a task's file. `content` is the file as it was last saved, and `author` is who saved it."""

    task: CodingTask
    content: str | None = None
    author: str | None = None

    effort = 2
    uses_store_tools = False

    def __post_init__(self) -> None:
        self.manner = MANNER.format(file=self.task.file)

    def goal(self, store: Store) -> str:
        return (
            f"You work in engineering at {store.name}. {prompts.WRITE_CODE} The customer here is a developer who needs "
            "the store's rules as Python. Those rules and figures are the store's own, so take each from its policies "
            f"and never guess one. The code runs in a sandbox. {sandbox.DESCRIPTION}"
        )

    @cached_property
    def answering_tools(self) -> tuple[Tool, ...]:
        file = self.task.file
        return (
            tool(self.read_file, description=f"Read {file}."),
            tool(self.write_file, description=f"Save the whole of {file}, in place of what was there."),
            tool(self.run_tests, description=f"Run the public tests on {file}."),
        )

    @property
    def not_written(self) -> str:
        return f"{self.task.file} has not been written yet."

    def read_file(self) -> str:
        return self.content or self.not_written

    def write_file(self, turn: TurnContext, content: str) -> str:
        if len(content) > FILE_LIMIT:
            raise ToolError(f"Not saved: the limit is {FILE_LIMIT:,} characters.")
        self.content = content
        self.author = turn.record.calls[turn.parent_calls[-1]].agent
        return f"Saved {self.task.file}."

    async def run_tests(self) -> str:
        return (
            await self.public_failures() or f"All {len(self.task.public)} public tests pass. There are hidden ones too."
        )

    async def check_reply(self, reply: str, message: str, store: Store) -> str | None:
        return await self.public_failures()

    async def public_failures(self) -> str | None:
        if self.content is None:
            return self.not_written
        public = self.task.public
        failed = [(case, got) for case in public if (got := await failure(self.task.file, self.content, case))]
        lines = (f"{as_call(case)} should be {case.working.answer}. {got}" for case, got in failed)
        return "\n".join([f"{len(failed)} of {len(public)} public tests fail.", *lines]) if failed else None

    async def grade(self) -> Tested:
        """Called once the turn is over, so nothing of a hidden test can reach an agent."""
        passed = [
            self.content is not None and not await failure(self.task.file, self.content, case)
            for case in self.task.hidden()
        ]
        return Tested(sum(passed), len(passed), agent=self.author)


async def failure(file: str, content: str, case: Case) -> str | None:
    """The right answer stays outside the sandbox, where the file cannot read it or claim to have matched it."""
    program = re.sub(r"(?m)^from __future__ import annotations\b", "", content)  # The sandbox does without it.
    ran = await sandbox.run(f"{program}\nprint()\nprint({as_call(case)})", file)
    if ran.error:
        return ran.error[-400:]
    got = ran.printed.strip().rpartition("\n")[2]
    try:
        right = abs(Decimal(got) - case.working.answer) <= TOLERANCE
    except ArithmeticError:
        right = False
    return None if right else f"It gave {got[:80]}."


def as_call(case: Case) -> str:
    """Write a case as a call to the function that it tests."""
    arguments = ", ".join(f"{name}={value!r}" for name, value in case.facts.items())
    return f"{case.function}({arguments})"
