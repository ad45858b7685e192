"""The role-play commands: `simulate`, `approve`, `customers` and `scenarios`."""

from typing import Annotated

import typer

from ...agents.api.scenarios import ScenarioRun
from ...agents.architectures import DEFAULT_ARCHITECTURE, parse_architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...agents.workspace import Workspace, load_store
from ...transcripts.display import scorecard, text
from ...transcripts.formats.results import refund_results
from ...transcripts.values import Scorecard
from .launch import APP_PACE, launch
from .options import (
    Approve,
    ArchList,
    AsJson,
    BaseUrl,
    CustomerModel,
    MaxTokens,
    ModelName,
    ReaderName,
    SessionId,
    Tools,
)
from .output import EXIT_FAILURE, UsageError, print_json, print_note, print_table, print_text
from .turn_text import describe_turn
from .turns import handle_pending_refunds, run_with_progress

ScenarioName = Annotated[
    str | None, typer.Argument(metavar="[SCENARIO]", help="A scenario's id, a scenario file, or a case's id.")
]
PersonaName = Annotated[
    str | None,
    typer.Option("--persona", metavar="NAME", help="The customer's personality. The default is the scenario's own."),
]

SCENARIO_JSON_KEYS = ("id", "title", "level", "persona", "goal", "customer")


def list_customers(as_json: AsJson = False) -> None:
    """List the customers that you can sign in as, with their orders."""
    customers = load_store(None).customers.values()
    if as_json:
        print_json([{"id": customer.id, **customer.record} for customer in customers])
        return
    for customer in customers:
        print_text(f"{customer.id}: {customer.summary}", bold=True)
        print_text("".join(f"  {order.description}\n" for order in customer.orders))


def approve_refunds(
    session: SessionId,
    decline: Annotated[bool, typer.Option("--decline", help="Decline the refunds instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve the refunds that are waiting in a session."""
    conversation = Workspace().resume(session)
    if not conversation.state.pending_refunds:
        raise UsageError(f"No refund is waiting in session {conversation.session.id}.")
    handle_pending_refunds(conversation, approved=not decline)
    if as_json:
        print_json([vars(refund) for refund in refund_results(conversation.state)])


def list_scenarios(as_json: AsJson = False) -> None:
    """List the scenarios and personas that a simulated customer can play."""
    simulator = Simulator(Workspace())
    scenarios = simulator.scenarios.values()
    if as_json:
        print_json([{key: getattr(scenario, key) for key in SCENARIO_JSON_KEYS} for scenario in scenarios])
        return
    print_table(
        (scenario.id, f"level {scenario.level}", scenario.persona, text.one_line(scenario.title))
        for scenario in scenarios
    )
    print_text(f"\nPersonas: {', '.join(simulator.personas)}")


def simulate(
    scenario: ScenarioName = None,
    arch: ArchList = None,
    persona: PersonaName = None,
    customer_model: CustomerModel = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    watch: Annotated[bool, typer.Option("--watch", help="Watch the first --arch live in the app.")] = False,
    approve: Approve = False,
    as_json: AsJson = False,
) -> None:
    """Have a simulated customer talk to each --arch, and grade how each conversation ends.

    If you name no scenario, one is generated.
    """
    architectures = arch or [DEFAULT_ARCHITECTURE]
    if watch:
        workspace = Workspace(
            model=model, base_url=base_url, tools=tools, reader=reader, max_tokens=max_tokens, pace=APP_PACE
        )
        simulator = Simulator(workspace, persona, customer_model)
        chosen = simulator.scenario(scenario)
        conversation = workspace.start(parse_architecture(architectures[0]))
        launch(workspace, conversation, lambda chat: chat.role_play(simulator, "watch", chosen))

    scenario_run = ScenarioRun(
        scenario,
        architectures,
        persona=persona,
        customer_model=customer_model,
        model=model,
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
    )
    simulations = scenario_run.simulations
    conversations = [simulation.chat for simulation in simulations]
    run_with_progress(scenario_run.workspace, scenario_run.play(), *conversations)
    for conversation in conversations:
        handle_pending_refunds(conversation, approved=True if approve else None)
    if as_json:
        print_json([result.as_json() for result in scenario_run.results])
    else:
        print_simulations(simulations)
    if not all(was_graded(simulation) for simulation in simulations):
        raise typer.Exit(EXIT_FAILURE)


def was_graded(simulation: Simulation) -> bool:
    """Return whether a simulation was scored, and was not cancelled or spoilt by an error."""
    return simulation.card is not None and simulation.card.outcome in ("right", "wrong", "unclear")


def print_simulations(simulations: list[Simulation]) -> None:
    """Print each simulation that finished, and then a table that compares their scorecards."""
    rows: list[tuple[str, ...]] = [(*scorecard.COLUMNS, "session")]
    for simulation in simulations:
        if simulation.card:
            print_dialogue_and_debrief(simulation, simulation.card)
            session = simulation.chat.session
            rows.append((*scorecard.cells(simulation.card, session.state.usage), session.id))
    print_table(rows)

    note = text.model_label(simulations[0].chat.state)
    customer_tokens = sum(simulation.chat.state.customer_usage.total for simulation in simulations)
    if customer_tokens:
        note += f" · the customer used {customer_tokens:,} tokens"
    reader_tokens = sum(simulation.chat.state.reader_usage.total for simulation in simulations)
    if reader_tokens:
        note += f" · the reader used {reader_tokens:,} tokens"
    print_note(f"\n{note}")


def print_dialogue_and_debrief(simulation: Simulation, card: Scorecard) -> None:
    session = simulation.chat.session
    print_text(f"{simulation.scenario.title} · {card.persona} · {card.player}", bold=True)
    for state in session.log.turns(session.id):
        print_text(f"\nCustomer: {state.latest.message}\n{describe_turn(state)}")
    outcome, habits, advice = (
        "\n".join(scorecard.aligned(rows(card)))
        for rows in (scorecard.outcome_rows, scorecard.habit_rows, scorecard.advice_rows)
    )
    for block in filter(None, (outcome, habits, *card.passages.values(), advice)):
        print_text(f"\n{block}")
    print_text()
