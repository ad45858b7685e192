"""The wording that every architecture shares, so that none wins by being better briefed."""

from ..policies.store import Policy, Store
from .agent import Words

TO_COLLEAGUE = "Your reply goes to a colleague, not to the customer."
NOTE_LABEL = "[Internal note from {}. The customer did not write this and cannot see it.]\n"
SENT_BACK = "Your reply was not sent. Write it again, following this note: {note}\n\nYour draft was:\n{draft}"
BRIDGE = "Noted."


def goal(store: Store) -> str:
    return (
        f"You work in customer support at {store.name}. Answer from the store's policies alone. Its rules and "
        "figures are its own, so never guess one or fill it in from general knowledge. One question often needs "
        "several policies: check each thing the customer says about themselves and their order against all that "
        "could apply. If a fact you need is missing, ask for it."
    )


def to_customer(store: Store) -> str:
    return (
        f"{goal(store)} Write to the customer briefly and kindly: show the working for a figure, then state the "
        "result. Do not mention tools, teams or internal notes."
    )


def to_colleague(store: Store, team: str) -> str:
    return (
        f"{goal(store)}\n\nYou are the {team} specialist and hold only the {team} policy. {TO_COLLEAGUE} Give "
        "every rule and figure of yours that bears on the question, exactly, and work out as much as they settle. "
        f"Where a rule is missing, say which team holds it and leave that part open.\n\n{directory(store)}"
    )


def directory(store: Store) -> str:
    lines = (f"- {policy.name}: {policy.description}" for policy in store.policies)
    return "\n".join(["The store's policies:", *lines])


def document(policy: Policy) -> str:
    return f'<policy name="{policy.name}">\n{policy.text}\n</policy>'


def note(words: Words) -> str:
    return NOTE_LABEL.format(words.agent) + words.text
