"""What a message is understood to ask for."""

from collections.abc import Mapping

from ...frozen import Frozen
from ..calculation import Question
from .intents import AgentQuestion, Intent


class Topic(Frozen):
    """One thing that the customer wants.

    - `orders`: the ids of the orders that it may be about. It is empty if nothing shows which.
    - `names_other_goods`: whether the customer spoke of goods that they have no order for.
    - `is_hypothetical`: whether they gave an item's price and age themselves, so that no order is needed.
    - `question`: the figure that they ask for.
    - `address`, `street`: any address that they gave, with its postcode or without one.
    - `is_new`: false if it goes on from an earlier message.
    """

    intent: Intent
    orders: tuple[str, ...] = ()
    names_other_goods: bool = False
    is_hypothetical: bool = False
    question: Question | None = None
    address: str = ""
    street: str = ""
    is_new: bool = True


class Offer(Frozen):
    """The question that the agent's last reply ended on, with its text and the values of its placeholders."""

    question: AgentQuestion
    text: str
    values: Mapping[str, str]


class Understanding(Frozen):
    """What a message asks for: some `topics`, or that the agent does what it offered. `preface` answers its tone."""

    message: str
    topics: tuple[Topic, ...] = ()
    offer: Offer | None = None
    is_agreed: bool = False
    preface: str = ""

    @property
    def is_understood(self) -> bool:
        return bool(self.topics) or self.is_agreed
