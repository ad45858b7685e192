"""Find the amounts that a reply states, whether or not its right answer is known."""

from ..turns import TurnRecord
from .answers.amounts import amounts_in
from .answers.protocol import Answer
from .prose import in_digits


def own_amounts(turn: TurnRecord) -> list[Answer]:
    """Return each distinct amount with a unit in a reply, apart from those that repeat the customer's message."""
    given = {found.value for found in amounts_in(in_digits(turn.message))}
    amounts = dict.fromkeys(found.value for found in amounts_in(in_digits(turn.reply)))
    return [amount for amount in amounts if amount.kind != "number" and amount not in given]


def only_amount(turn: TurnRecord) -> Answer | None:
    """Return a reply's own amount, if it has exactly one."""
    amounts = own_amounts(turn)
    return amounts[0] if len(amounts) == 1 else None
