"""A job is what a team is there to do. An architecture says only who speaks, so the same one serves any job."""

import re
from collections.abc import AsyncGenerator

from ...policies.store import Store
from ...transcripts.requests import Dialect, Request
from ..models.protocol import Delta, Done, Model
from ..tools import Tool

PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?%")


class Job:
    """The job of answering a customer. The benchmarks subclass it."""

    # How to write the reply. Only the agent that answers is told this.
    manner = (
        "Write to the customer briefly and kindly: show the working for a figure, then state the result. Do not "
        "mention tools, teams or internal notes."
    )
    # The last paragraph of every system prompt.
    reply_format = ""
    # What a turn's limits are multiplied by.
    effort = 1
    # Whether the agent is asked to give the figure on its last line.
    needs_answer_line = False
    uses_store_tools = True

    @property
    def answering_tools(self) -> tuple[Tool, ...]:
        """Tools for whichever agent writes the reply."""
        return ()

    def goal(self, store: Store) -> str:
        """Return the first paragraph of every system prompt."""
        sentences = [
            f"You work in customer support at {store.name}. Answer from the store's policies alone. Its rules and "
            "figures are its own, so never guess one or fill it in from general knowledge. One question often needs "
            "several policies: check each thing the customer says about themselves and their order against all that "
            "could apply. If a fact you need is missing, ask for it."
        ]
        if store.today:
            sentences.append(f"Today is {store.today:%A}, {store.today.isoformat()}.")
        if store.currency:
            sentences.append(f"Amounts of money are in {store.currency}.")
        return " ".join(sentences)

    def dialect(self, model: Model) -> Dialect:
        """Return the request settings for a model. A benchmark adds its temperature and seed."""
        return model.dialect

    def stream(self, model: Model, request: Request) -> AsyncGenerator[Delta | Done]:
        """Send a request to a model. A benchmark may answer it from a cache."""
        return model.stream(request)

    async def let_others_run(self) -> None:
        """Do nothing. A benchmark lets its other attempts run here, so call it only where the turn may be cancelled."""

    async def check_reply(self, reply: str, message: str, store: Store) -> str | None:
        """Return what is wrong with a reply, as far as code can tell without knowing the answer, or None."""
        sources = (message, *(policy.text for policy in store.policies))
        known_rates = {float(rate) for text in sources for rate in PERCENTAGE.findall(text)}
        known_rates |= {0, 100, *(100 - rate for rate in known_rates)}
        for rate in PERCENTAGE.findall(reply):
            if float(rate) not in known_rates:
                return f"No policy has a rate of {rate}%."
        return None
