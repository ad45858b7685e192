"""An assistant writes Python, and a proxy runs it in a sandbox.

Choose it when the model knows the rules but slips in the arithmetic. It is modelled on AutoGen's assistant and user
proxy.
"""

from collections.abc import Mapping

from ...policies.store import Store
from .. import sandbox
from ..agent import Agent, Words
from ..engine.turn import Turn
from ..tools import ToolError, tool

ASSISTANT = f"""\
You hold every policy, and they are below. Do no arithmetic in your head: write a short program that applies the \
rules and prints the result, and give it to `run_python`. {sandbox.DESCRIPTION} If it fails, mend it and run it again. \
Then answer with the figure that it printed. The customer never sees the program, so put no code in your reply."""


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    tools = (tool(run_python, read_only=True),)
    return [Agent("assistant", ASSISTANT, policies=store.teams, tools=tools), Agent("proxy", lead="assistant")]


async def run_python(turn: Turn, code: str) -> str:
    """Have the proxy run a program, and return what it prints. Nothing is kept from one run to the next."""
    result = await sandbox.run(code)
    output = result.printed + result.error
    if not output:
        output = "It printed nothing. Use print() to see a value."
    last_line = output.strip().rpartition("\n")[2]
    turn.report("proxy", f"ran it: {last_line}", detail=f"{code}\n\n{output}".strip())
    if result.error:
        raise ToolError(output)
    return output


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)
