"""The coding benchmark's job: agents write and test a file held in memory, and hidden tests then grade it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from ...policies.cases import Case, CodingTask
from ...policies.store import Store
from ...transcripts.events import Tested
from ...transcripts.grading.answers.amounts import HALF_A_CENT
from .. import prompts, sandbox
from ..engine.context import TurnContext
from ..tools import Tool, ToolError, tool
from .jobs import BenchmarkJob

MAX_FILE_CHARACTERS = 100_000
# How many characters of a failed test's traceback, or of its wrong output, the agent is shown.
MAX_ERROR_CHARACTERS = 400
MAX_OUTPUT_CHARACTERS = 80

REPLY_INSTRUCTIONS = (
    "If you are the one to finish the work, save {file} with `write_file`, run `run_tests`, mend what fails, and "
    "then reply in a sentence. Code that is only in a reply is not saved."
)


@dataclass(kw_only=True)
class CodingJob(BenchmarkJob):
    """The job of writing a task's file. `content` is the file as last saved, and `author` is the agent who saved it."""

    task: CodingTask
    content: str | None = None
    author: str | None = None

    effort = 2
    uses_store_tools = False

    def __post_init__(self) -> None:
        self.manner = REPLY_INSTRUCTIONS.format(file=self.task.file)

    def goal(self, store: Store) -> str:
        return (
            f"You work in engineering at {store.name}. {prompts.WRITE_CODE} The customer here is a developer who needs "
            "the store's rules as Python. Those rules and figures are the store's own, so take each from its policies "
            f"and never guess one. The code runs in a sandbox. {sandbox.DESCRIPTION}"
        )

    @cached_property
    def answering_tools(self) -> tuple[Tool, ...]:
        """The tools to read, write and test the file. Only the agent that writes the reply has them."""
        file = self.task.file
        return (
            tool(self.read_file, description=f"Read {file}."),
            tool(self.write_file, description=f"Save the whole of {file}, in place of what was there."),
            tool(self.run_tests, description=f"Run the public tests on {file}."),
        )

    @property
    def no_file_message(self) -> str:
        return f"{self.task.file} has not been written yet."

    def read_file(self) -> str:
        return self.content or self.no_file_message

    def write_file(self, turn: TurnContext, content: str) -> str:
        if len(content) > MAX_FILE_CHARACTERS:
            raise ToolError(f"Not saved: the limit is {MAX_FILE_CHARACTERS:,} characters.")
        self.content = content
        model_call = turn.record.calls[turn.parent_calls[-1]]
        self.author = model_call.agent
        return f"Saved {self.task.file}."

    async def run_tests(self) -> str:
        failures = await self.public_test_failures()
        return failures or f"All {len(self.task.public)} public tests pass. There are hidden ones too."

    async def check_reply(self, reply: str, message: str, store: Store) -> str | None:
        return await self.public_test_failures()

    async def public_test_failures(self) -> str | None:
        """Run the public tests. Return a report of the failures for the agent to read, or None if all pass."""
        if self.content is None:
            return self.no_file_message
        failures = []
        for case in self.task.public:
            failure = await failure_of(self.task.file, self.content, case)
            if failure:
                failures.append(f"{as_call(case)} should be {case.working.answer}. {failure}")
        if not failures:
            return None
        return "\n".join([f"{len(failures)} of {len(self.task.public)} public tests fail.", *failures])

    async def run_hidden_tests(self) -> Tested:
        """Run the hidden tests, and return the event that records how many passed.

        Call this only once the turn is over, so that nothing about a hidden test can reach an agent.
        """
        cases = self.task.hidden()
        passed = 0
        if self.content is not None:
            for case in cases:
                if await failure_of(self.task.file, self.content, case) is None:
                    passed += 1
        return Tested(passed, len(cases), agent=self.author)


async def failure_of(file: str, content: str, case: Case) -> str | None:
    """Run one test case on a file in the sandbox. Return what went wrong, or None if the test passed.

    The right answer stays outside the sandbox, so the file can neither read it nor claim to have matched it.
    """
    # The sandbox does not need this import, so it is removed.
    program = re.sub(r"(?m)^from __future__ import annotations\b", "", content)
    execution = await sandbox.run(f"{program}\nprint()\nprint({as_call(case)})", file)
    if execution.error:
        return execution.error[-MAX_ERROR_CHARACTERS:]
    last_line = execution.printed.strip().rpartition("\n")[2]
    try:
        is_right = abs(Decimal(last_line) - case.working.answer) <= HALF_A_CENT
    except ArithmeticError:  # The output is not a number.
        is_right = False
    return None if is_right else f"It gave {last_line[:MAX_OUTPUT_CHARACTERS]}."


def as_call(case: Case) -> str:
    """Write a case as a call to the function that it tests."""
    arguments = ", ".join(f"{name}={value!r}" for name, value in case.facts.items())
    return f"{case.function}({arguments})"
