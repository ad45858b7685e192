"""The commands of role-play: customers and their refunds, scenarios, training and simulation."""

import asyncio
from typing import Annotated

import typer

from ...agents.architectures import DEFAULT, Architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Casting
from ...agents.workspace import Workspace
from ...policies.supply.customers import CUSTOMERS
from ...transcripts.display import scorecard, text
from ...transcripts.formats.turn_json import refund_json, turn_json
from ...transcripts.requests import Json
from .launch import WATCHABLE, launch
from .options import Approve, Arches, AsJson, BaseUrl, MaxTokens, ModelName, SessionId, Tools
from .output import FAILED, WrongCallError, aside, say, say_json, say_table
from .report import outcome
from .turns import run, settle_refunds

ScenarioName = Annotated[
    str | None, typer.Argument(metavar="[SCENARIO]", help="A scenario's id or file, or a case's id.")
]
PersonaName = Annotated[str | None, typer.Option("--persona", metavar="NAME", help="In place of the scenario's own.")]
CustomerModel = Annotated[
    str | None, typer.Option("--customer-model", metavar="NAME", help="Who plays the customer; offline is templates.")
]


def customers(as_json: AsJson = False) -> None:
    """List the customers that you can be, with their orders."""
    if as_json:
        say_json([vars(one) | {"orders": [vars(order) for order in one.orders]} for one in CUSTOMERS.values()])
        return
    for one in CUSTOMERS.values():
        say(f"{one.id}: {one.summary}", bold=True)
        say("".join(f"  {order}\n" for order in one.orders))


def approve(
    session: SessionId,
    decline: Annotated[bool, typer.Option("--decline", help="Decline them instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve the refunds that are waiting in a session."""
    chat = Workspace().resume(session)
    if not chat.state.pending:
        raise WrongCallError(f"No refund is waiting in session {chat.session.id}.")
    settle_refunds(chat, approved=not decline)
    if as_json:
        say_json([refund_json(refund) for refund in chat.state.refunds.values()])


def scenarios(as_json: AsJson = False) -> None:
    """List the scenarios and personas that a simulated customer can play."""
    casting = Casting(Workspace())
    listed = casting.scenarios.values()
    if as_json:
        say_json([one.model_dump(include={"id", "title", "level", "persona", "goal", "customer"}) for one in listed])
    else:
        say_table((one.id, f"level {one.level}", one.persona, text.one_line(one.title)) for one in listed)
        say(f"\nPersonas: {', '.join(casting.personas)}")


def train(
    scenario: ScenarioName = None,
    persona: PersonaName = None,
    customer_model: CustomerModel = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    kept: Annotated[bool, typer.Option("--scores", help="List your scores instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take the agent's seat, with a simulated customer and a scorecard."""
    workspace = Workspace(model=model, base_url=base_url, tools=tools, pace=WATCHABLE)
    casting = Casting(workspace, persona, customer_model)
    if as_json:
        say_json([{"session": id, "at": at, **vars(card)} for id, at, card in casting.scores()])
    elif kept:
        rows = casting.scores()
        say_table((id, text.ago(at), card.scenario, scorecard.OUTCOMES[card.outcome]) for id, at, card in rows)
        say(f"{sum(card.outcome == 'right' for *_, card in rows)} of {len(rows)} right")
    else:
        chosen = casting.scenario(scenario) if scenario else None
        launch(workspace, workspace.start(), lambda chat: chat.role_play(casting, "train", chosen))


def simulate(
    scenario: ScenarioName = None,
    arch: Arches = None,
    persona: PersonaName = None,
    customer_model: CustomerModel = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    watch: Annotated[bool, typer.Option("--watch", help="Watch it live in the app.")] = False,
    approving: Approve = False,
    as_json: AsJson = False,
) -> None:
    """Play a simulated customer against each --arch, and grade how it ends. With no scenario, one is generated."""
    architectures = [Architecture.parse(spec) for spec in arch or [DEFAULT]]
    workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, pace=WATCHABLE * watch)
    casting = Casting(workspace, persona, customer_model)
    chosen = casting.scenario(scenario)
    if watch:
        launch(workspace, workspace.start(architectures[0]), lambda chat: chat.role_play(casting, "watch", chosen))
    runs = [casting.simulation(chosen, architecture) for architecture in architectures]

    async def play() -> None:
        await asyncio.gather(*(one.run() for one in runs))

    run(workspace, play(), *(one.chat for one in runs))
    for one in runs:
        settle_refunds(one.chat, approved=True if approving else None)
    if as_json:
        say_json([run_json(one) for one in runs if one.card])
    else:
        say_runs(runs)
    if not all(one.card and one.card.outcome in ("right", "wrong") for one in runs):
        raise typer.Exit(FAILED)


def run_json(run: Simulation) -> Json:
    session, state = run.chat.session, run.chat.state
    spent = {"tokens": state.usage.total, "customer_tokens": state.customer_usage.total}
    dialogue = [turn_json(session.id, ended) for ended in session.log.turns(session.id)]
    return {"session": session.id, **vars(run.card), **spent, "rule_based": state.rule_based, "dialogue": dialogue}


def say_runs(runs: list[Simulation]) -> None:
    rows: list[tuple[str, ...]] = [(*scorecard.COLUMNS, "session")]
    for one in runs:
        if card := one.card:
            session = one.chat.session
            say(f"{one.scenario.title} · {card.persona} · {card.player}", bold=True)
            for ended in session.log.turns(session.id):
                say(f"\nCustomer: {ended.latest.message}\n{outcome(ended)}")
            say("\n".join(["", *scorecard.debrief(card), *(f"\n{passage}" for passage in card.passages.values()), ""]))
            rows.append((*scorecard.cells(card, session.state.usage), session.id))
    say_table(rows)
    played = sum(one.chat.state.customer_usage.total for one in runs)
    aside(f"\n{text.model_label(runs[0].chat.state)}" + (f" · the customer used {played:,} tokens" if played else ""))
