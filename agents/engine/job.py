"""What a team is there to do. An architecture says only who speaks, so the same one serves any job."""

import re
from collections.abc import AsyncGenerator

from ...policies.store import Store
from ...transcripts.requests import Dialect, Request
from ...transcripts.state import State
from ..models.protocol import Delta, Done, Model
from ..tools import Tool
from . import store_tools

PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?%")


class Job:
    """Answer a customer. Whoever owns the answer is told its `manner`, and has the `owners_tools`.

    Every system prompt ends with the `reply_format`. `effort` multiplies a turn's limits. A `strict` job wants the
    figure on the reply's last line.
    """

    manner = (
        "Write to the customer briefly and kindly: show the working for a figure, then state the result. Do not "
        "mention tools, teams or internal notes."
    )
    reply_format = ""
    effort = 1
    strict = False

    @property
    def owners_tools(self) -> tuple[Tool, ...]:
        return ()

    def goal(self, store: Store) -> str:
        return (
            f"You work in customer support at {store.name}. Answer from the store's policies alone. Its rules and "
            "figures are its own, so never guess one or fill it in from general knowledge. One question often needs "
            "several policies: check each thing the customer says about themselves and their order against all that "
            "could apply. If a fact you need is missing, ask for it."
        )

    def tools(self, store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
        """Each team's."""
        return store_tools.offered(store, state)

    def dialect(self, model: Model) -> Dialect:
        return model.dialect

    def stream(self, model: Model, request: Request) -> AsyncGenerator[Delta | Done]:
        return model.stream(request)

    async def fault(self, reply: str, message: str, store: Store) -> str | None:
        """What is wrong with a reply, as far as code can tell without knowing the answer."""
        sources = (message, *(policy.text for policy in store.policies))
        rates = {float(rate) for text in sources for rate in PERCENTAGE.findall(text)}
        rates |= {0, 100, *(100 - rate for rate in rates)}
        if invented := [rate for rate in PERCENTAGE.findall(reply) if float(rate) not in rates]:
            return f"No policy has a rate of {invented[0]}%."
        return None
