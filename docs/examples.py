"""Remake the scripted example transcripts, with the real engine, and the transcript's JSON Schema."""

import asyncio
import json
import tempfile
from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.config import Config
from kestrel.agents.engine.variant import Variant
from kestrel.agents.models.protocol import Delta, Done, Model
from kestrel.agents.workspace import Workspace
from kestrel.policies.cases import Case
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.formats import files, jsonl
from kestrel.transcripts.requests import Request, ToolCall
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.session import Session

ROOT = Path(__file__).parents[1]
Line = str | list[tuple[str, dict[str, str]]]

SILVER = next(case for case in STANDARD_CASES if case.id == "silver-remote")
GOLD = Case(None, ("And if I upgrade to Gold?",), SILVER.function, {**SILVER.facts, "tier": "gold"}, SILVER.calculate)
BY_SKILLS: list[Line] = [
    [("load_skill", {"name": "shipping"}), ("load_skill", {"name": "membership"})],
    "The base rate for 8 kg to zone 5 is $18.00, and your Silver discount of 20% brings that to $14.40. "
    "Postcode 98101 is remote, which adds $14.00.\n\nYour total is **$28.40**.",
]
MISSED: list[Line] = [
    [("transfer_to", {"agent": "shipping"})],
    "The base rate for 8 kg to zone 5 is $18.00. Postcode 98101 is remote, which adds $14.00.\n\n"
    "Your total is **$32.00**.",
]
BY_SUBAGENTS: list[Line] = [
    [
        ("ask_shipping", {"request": "Base rate and surcharges for 8 kg, standard, zone 5, postcode 98101?"}),
        ("ask_membership", {"request": "What does Gold take off a standard shipping fee?"}),
    ],
    "The base rate is $18.00 and the remote surcharge is $14.00. Member discounts are with the membership team.",
    "Gold takes 35% off the base rate, and nothing off a surcharge. From $100 an order, it is waived.",
    "Gold takes 35% off the base rate, leaving $11.70. With the $14.00 remote surcharge, your total is **$25.70**.",
]
EXAMPLES = {
    "missed-handoff": ("a missed handoff answers $32.00", [("handoffs", SILVER, MISSED)]),
    "skills": ("skills answers the same question", [("skills", SILVER, BY_SKILLS)]),
    "switch": ("a switch in mid-session", [("skills", SILVER, BY_SKILLS), ("subagents", GOLD, BY_SUBAGENTS)]),
}


class Scripted(Model):
    name = origin = "scripted"

    def __init__(self, lines: list[Line]) -> None:
        self.lines = iter(lines)

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        line = next(self.lines)
        await asyncio.sleep(0.6)
        if isinstance(line, list):
            yield Done(tuple(ToolCall("", name, json.dumps(arguments)) for name, arguments in line))
            return
        for word in line.split(" "):
            yield Delta(f"{word} ")
            await asyncio.sleep(0.06)
        yield Done()


async def record(log: Log, name: str) -> None:
    title, turns = EXAMPLES[name]
    model = Scripted([line for *_, lines in turns for line in lines])
    variant = Variant(parse_architecture(turns[0][0]), model, kestrel_supply())
    chat = Workspace(log, config=Config()).open(Session.new(log), variant)
    for architecture, case, _ in turns:
        chat.switch(parse_architecture(architecture))
        await chat.ask(case)
    transcript = replace(files.transcript_of(chat.session), id=None, title=f"Scripted: {title}")
    files.save(jsonl.write(transcript), ROOT / "transcripts" / "examples" / f"{name}.jsonl", overwrite=True)


with tempfile.TemporaryDirectory() as home:
    for example in EXAMPLES:
        asyncio.run(record(Log(Path(home)), example))
files.save(json.dumps(jsonl.schema(), indent=1) + "\n", ROOT / "docs" / "transcript.schema.json", overwrite=True)
