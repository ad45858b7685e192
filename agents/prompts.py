"""The wording that every architecture shares, so that none wins by being better briefed."""

from ..policies.store import Policy, Store
from ..transcripts.notes import LABEL
from .agent import Words

TO_COLLEAGUE = "Your reply goes to a colleague, not to the customer."
SENT_BACK = "That was not accepted. Write it again, following this note: {note}\n\nThe draft was:\n{draft}"
BRIDGE = "Noted."
TRANSFERRED = "transferred to {}"
HANDS_BACK = "They work, and then hand back to you."
HOLDS = "Policies held: {}."
USUALLY = "The usual choice is {}."
CLOSE_WITH = "end your message with the word {}"
ANSWER_LINE = "A reply to the customer must end with the line `ANSWER: <number>`, with no unit."
WRITE_CODE = "The work is to write code."
FORWARDED = "Your message may be sent on to the customer unchanged."


def specialist(team: str) -> str:
    return (
        f"You are the {team} specialist and hold only the {team} policy. Give every rule and figure of yours that "
        "bears on the question, exactly, and work out as much as they settle. Where a rule is missing, say which "
        "team holds it and leave that part open."
    )


def directory(store: Store) -> str:
    lines = (f"- {policy.name}: {policy.description}" for policy in store.policies)
    return "\n".join(["The store's policies:", *lines])


def document(policy: Policy) -> str:
    return f'<policy name="{policy.name}">\n{policy.text}\n</policy>'


def note(words: Words) -> str:
    return LABEL.format(words.agent) + words.text
