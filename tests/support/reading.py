"""Read requests and wait for things, in the tests' own terms."""

import asyncio
import re

from kestrel.policies.supply.store import kestrel_supply


def text_of(body):
    return "\n".join(message["content"] or "" for message in body["messages"])


def policies_in(body):
    return [policy.name for policy in kestrel_supply().policies if policy.text in text_of(body)]


def tools_of(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


def schema_of(body):
    return body["response_format"]["json_schema"]["schema"] if "response_format" in body else None


def dialogue(body):
    return [(message["role"], message["content"]) for message in body["messages"][1:]]


def results(body):
    """The tool results, without any notes that are joined to them."""
    return [content.partition("\n\n[Internal note")[0] for role, content in dialogue(body) if role == "tool"]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def first_to_act(turn):
    return min([*turn.code_steps, *(call.began for call in turn.calls.values())], key=lambda event: event.seq).agent


def telling_moments(kinds):
    """The place, from 1, of the first and the last of each kind."""
    last = {kind: place for place, kind in enumerate(kinds, 1)}
    return sorted({*last.values(), *(kinds.index(kind) + 1 for kind in last)})


def notes(body):
    """Each note's sender and text. A note is a message of its own, or is joined to the message before it."""
    note = r"\[Internal note from (.*?)\. .*?\]\n(.*?)(?=\n\n\[Internal note|\Z)"
    return [found for _, text in dialogue(body) for found in re.findall(note, text or "", re.DOTALL)]
