"""The role-play commands: `simulate`, `approve`, `customers` and `scenarios`."""

from typing import Annotated

import typer

from ...agents.api.scenarios import ScenarioRun
from ...agents.architectures import DEFAULT_ARCHITECTURE, parse_architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...agents.stores import Stores
from ...agents.workspace import Workspace
from ...transcripts.display import scorecard, text
from ...transcripts.formats.results import refund_results
from ...transcripts.values import Scorecard
from ..start.options import APP_PACE
from .launch import launch, require_trust
from .options import (
    Approve,
    ArchList,
    AsJson,
    BaseUrl,
    BotList,
    CustomerModel,
    MaxTokens,
    ModelList,
    PromptList,
    ReaderName,
    SessionId,
    StoreFolder,
    StoreList,
    Tools,
    Trust,
    first,
)
from .output import EXIT_FAILURE, UsageError, print_json, print_note, print_table, print_text
from .turn_text import describe_turn
from .turns import handle_waiting, run_with_progress

ScenarioName = Annotated[
    str | None, typer.Argument(metavar="[SCENARIO]", help="A scenario's id, a scenario file, or a case's id.")
]
PersonaName = Annotated[
    str | None,
    typer.Option("--persona", metavar="NAME", help="The customer's personality. The default is the scenario's own."),
]

SCENARIO_JSON_KEYS = ("id", "title", "level", "persona", "goal", "customer")


def list_customers(store: StoreFolder = None, as_json: AsJson = False) -> None:
    """List the customers that you can sign in as, with any orders."""
    opened = Stores("skip").open(store)
    customers = opened.customers.values()
    if as_json:
        print_json([{**customer.record, "id": customer.id} for customer in customers])
        return
    if not customers:
        print_note(f"The store '{opened.name}' has no customers. `customers` in its store.toml names their table.")
    for customer in customers:
        print_text(f"{customer.id}: {customer.summary}".removesuffix(": "), bold=True)
        if customer.orders:
            print_text("".join(f"  {order.description}\n" for order in customer.orders))


def approve_waiting(
    session: SessionId,
    decline: Annotated[bool, typer.Option("--decline", help="Decline them instead.")] = False,
    store: StoreFolder = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Approve the refunds and the tool calls that are waiting in a session."""
    workspace = Workspace(folder=store, trust=trust)
    if decline:
        workspace.stores.code_policy = "skip"
    conversation = workspace.resume(session)
    waiting_calls = conversation.state.pending_approvals
    if not (conversation.state.pending_refunds or waiting_calls):
        raise UsageError(f"No refund or tool call is waiting in session {conversation.session.id}.")
    handle_waiting(workspace, conversation, approved=not decline)
    state = conversation.state
    if as_json:
        print_json([vars(decided) for decided in (*refund_results(state), *state.approvals)])
    if any(state.approvals[call.number - 1].status == "failed" for call in waiting_calls):
        raise typer.Exit(EXIT_FAILURE)


def list_scenarios(store: StoreFolder = None, as_json: AsJson = False) -> None:
    """List the scenarios and personas that a simulated customer can play."""
    workspace = Workspace(folder=store)
    workspace.stores.code_policy = "skip"
    simulator = Simulator(workspace)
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
    model: ModelList = None,
    prompt: PromptList = None,
    bot: BotList = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    store: StoreList = None,
    trust: Trust = False,
    watch: Annotated[bool, typer.Option("--watch", help="Watch the first --arch live in the app.")] = False,
    approve: Approve = False,
    as_json: AsJson = False,
) -> None:
    """Have a simulated customer talk to each variant, and grade how each conversation ends.

    If you name no scenario, one is generated or, in your own store, picked at random.
    """
    architectures = arch or [DEFAULT_ARCHITECTURE]
    if watch:
        if prompt or bot or len(model or ()) > 1 or len(store or ()) > 1:
            raise UsageError("--watch shows one conversation, with one --model and --store and no --prompt or --bot.")
        workspace = Workspace(
            model=first(model),
            base_url=base_url,
            tools=tools,
            reader=reader,
            max_tokens=max_tokens,
            folder=first(store),
            trust=trust,
            pace=APP_PACE,
        )
        require_trust(workspace)
        simulator = Simulator(workspace, persona, customer_model)
        chosen = simulator.scenario(scenario)
        conversation = workspace.start(parse_architecture(architectures[0]))
        launch(workspace, conversation, lambda chat: chat.role_play(simulator, "watch", chosen))

    scenario_run = ScenarioRun(
        scenario,
        architectures,
        {"models": model, "prompts": prompt, "stores": store, "bots": bot},
        persona=persona,
        customer_model=customer_model,
        model=first(model),
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
        store=first(store),
        trust=trust,
    )
    simulations = scenario_run.simulations
    conversations = [simulation.chat for simulation in simulations]
    run_with_progress(scenario_run.workspace, scenario_run.play(), *conversations)
    for conversation in conversations:
        handle_waiting(scenario_run.workspace, conversation, approved=True if approve else None)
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
            rows.append((*scorecard.cells(simulation.card, session.state), session.id))
    print_table(rows)

    note = text.model_labels(simulation.chat.session.state for simulation in simulations)
    customer_tokens = sum(simulation.chat.state.customer_usage.total for simulation in simulations)
    if customer_tokens:
        note += f" · the customer used {customer_tokens:,} tokens"
    reader_tokens = sum(simulation.chat.state.reader_usage.total for simulation in simulations)
    if reader_tokens:
        note += f" · the reader used {reader_tokens:,} tokens"
    print_note(f"\n{note}")


def print_dialogue_and_debrief(simulation: Simulation, card: Scorecard) -> None:
    session = simulation.chat.session
    print_text(f"{simulation.scenario.title} · {card.persona} · {session.state.variant}", bold=True)
    for state in session.log.turns(session.id):
        print_text(f"\nCustomer: {state.latest.message}\n{describe_turn(state)}")
    outcome, habits, advice = (
        "\n".join(scorecard.aligned(rows(card)))
        for rows in (scorecard.outcome_rows, scorecard.habit_rows, scorecard.advice_rows)
    )
    for block in filter(None, (outcome, habits, *card.passages.values(), advice)):
        print_text(f"\n{block}")
    print_text()
