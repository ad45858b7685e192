"""The commands that list what Kestrel comes with: architectures and cases."""

from collections.abc import Iterable
from typing import Annotated

import typer

from ...agents.architectures import ARCHITECTURES
from ...agents.workspace import load_store
from ...policies.cases import Case
from ...transcripts.requests import Json
from .options import AsJson, StoreFolder
from .output import WrongCallError, say, say_json, say_table


def architectures(as_json: AsJson = False) -> None:
    """List the architectures and their options."""
    listed = ARCHITECTURES.values()
    if as_json:
        say_json([{"name": one.name, "summary": one.summary, "options": one.options} for one in listed])
        return
    rows = []
    for one in listed:
        rows.append((one.name, one.summary))
        rows += [("", f"  :{option}={'|'.join(values)}") for option, values in one.options.items()]
    say_table(rows)


def cases(
    count: Annotated[int | None, typer.Option(min=1, max=100_000, metavar="N", help="Generate this many.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="The same seed gives the same cases.")] = None,
    store: StoreFolder = None,
    as_json: AsJson = False,
) -> None:
    """List questions whose answers are known: the standard sixteen, or generated ones."""
    if seed is not None and count is None:
        raise WrongCallError("--seed is for generated cases: add --count N.")
    opened = load_store(store)
    listed: Iterable[Case] = opened.cases
    if count is not None:
        if opened.case_generator is None:
            raise WrongCallError(f"The store '{opened.name}' cannot generate cases. Its own are in questions.csv.")
        listed = opened.case_generator.generate(count, seed or 0)
    if as_json:
        say_json([case_json(case) for case in listed])
        return
    for case in listed:
        say(f"{case.id} · {case.answer} · needs {', '.join(case.needs) or 'no named policy'}", bold=True)
        say("".join(f"  {message}\n" for message in case.messages))


def case_json(case: Case) -> Json:
    answer: str | float = case.answer
    if case.function != "given":
        answer = int(case.working.answer) if case.function == "delivery_days" else float(case.working.answer)
    shown = {"id": case.id, "messages": case.messages, "function": case.function, "facts": case.facts}
    return shown | {"needs": case.needs, "answer": answer}
