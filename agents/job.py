"""What a team is there to do. An architecture says only who speaks, so the same one serves any job."""

import re

from ..policies.store import Store
from ..transcripts.state import State
from . import actions, prompts
from .tools import Tool

PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?%")


class Job:
    """Answer a customer. Whoever owns the answer is told its `manner`, and has the `owners_tools`."""

    manner = (
        "Write to the customer briefly and kindly: show the working for a figure, then state the result. Do not "
        "mention tools, teams or internal notes."
    )
    owners_tools: tuple[Tool, ...] = ()

    def goal(self, store: Store) -> str:
        return (
            f"You work in customer support at {store.name}. Answer from the store's policies alone. Its rules and "
            "figures are its own, so never guess one or fill it in from general knowledge. One question often needs "
            "several policies: check each thing the customer says about themselves and their order against all that "
            "could apply. If a fact you need is missing, ask for it."
        )

    def tools(self, store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
        """Each team's."""
        return actions.offered(store, state)

    async def fault(self, reply: str, message: str, store: Store) -> str | None:
        """What is wrong with a reply, as far as code can tell without knowing the answer."""
        if prompts.NOTE_LABEL.partition("{")[0] in reply:
            return "It repeats an internal note."
        rates = {float(rate) for text in (message, *(one.text for one in store.policies)) for rate in rates_in(text)}
        rates |= {0, 100, *(100 - rate for rate in rates)}
        if invented := [rate for rate in rates_in(reply) if float(rate) not in rates]:
            return f"No policy has a rate of {invented[0]}%."
        return None


def rates_in(text: str) -> list[str]:
    return PERCENTAGE.findall(text)
