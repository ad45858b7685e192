"""The commands of role-play: customers and their refunds, scenarios, training and simulation."""

from typing import Annotated

import typer

from ...agents.api.scenarios import ScenarioRun
from ...agents.architectures import DEFAULT, parse_architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...agents.workspace import Workspace, load_store
from ...transcripts.display import scorecard, text
from ...transcripts.formats.results import refund_results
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
    listed = load_store(None).customers.values()
    if as_json:
        say_json([{"id": customer.id, **customer.record} for customer in listed])
        return
    for customer in listed:
        say(f"{customer.id}: {customer.summary}", bold=True)
        say("".join(f"  {order.description}\n" for order in customer.orders))


def approve(
    session: SessionId,
    decline: Annotated[bool, typer.Option("--decline", help="Decline them instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve the refunds that are waiting in a session."""
    chat = Workspace().resume(session)
    if not chat.state.pending_refunds:
        raise WrongCallError(f"No refund is waiting in session {chat.session.id}.")
    settle_refunds(chat, approved=not decline)
    if as_json:
        say_json([vars(refund) for refund in refund_results(chat.state)])


def scenarios(as_json: AsJson = False) -> None:
    """List the scenarios and personas that a simulated customer can play."""
    simulator = Simulator(Workspace())
    listed = simulator.scenarios.values()
    if as_json:
        say_json(
            [
                {key: getattr(one, key) for key in ("id", "title", "level", "persona", "goal", "customer")}
                for one in listed
            ]
        )
    else:
        say_table((one.id, f"level {one.level}", one.persona, text.one_line(one.title)) for one in listed)
        say(f"\nPersonas: {', '.join(simulator.personas)}")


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
    simulator = Simulator(workspace, persona, customer_model)
    if as_json:
        say_json([{"session": id, "at": at, **vars(card)} for id, at, card in simulator.scores()])
    elif kept:
        rows = simulator.scores()
        say_table((id, text.ago(at), card.scenario, scorecard.OUTCOMES[card.outcome]) for id, at, card in rows)
        say(f"{sum(card.outcome == 'right' for *_, card in rows)} of {len(rows)} right")
    else:
        chosen = simulator.scenario(scenario) if scenario else None
        launch(workspace, workspace.start(), lambda chat: chat.role_play(simulator, "train", chosen))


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
    archs = arch or [DEFAULT]
    if watch:
        workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, pace=WATCHABLE)
        simulator = Simulator(workspace, persona, customer_model)
        chosen = simulator.scenario(scenario)
        conversation = workspace.start(parse_architecture(archs[0]))
        launch(workspace, conversation, lambda chat: chat.role_play(simulator, "watch", chosen))

    scenario_run = ScenarioRun(
        scenario,
        archs,
        persona=persona,
        customer_model=customer_model,
        model=model,
        base_url=base_url,
        tools=tools,
        max_tokens=max_tokens,
    )
    simulations = scenario_run.simulations
    run(scenario_run.workspace, scenario_run.play(), *(simulation.chat for simulation in simulations))
    for simulation in simulations:
        settle_refunds(simulation.chat, approved=True if approving else None)
    if as_json:
        say_json([result.as_json() for result in scenario_run.results])
    else:
        say_runs(simulations)
    if not all(simulation.card and simulation.card.outcome in ("right", "wrong") for simulation in simulations):
        raise typer.Exit(FAILED)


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
