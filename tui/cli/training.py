"""The `train` command: play the support agent, or see how people have done."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...agents.simulation.progress import (
    Progress,
    Score,
    progress_by_person,
    read_scores,
    scores_as_csv,
    trainee_name,
)
from ...agents.simulation.simulator import Simulator
from ...agents.workspace import Workspace
from ...transcripts.display import scorecard, text
from ...transcripts.values import Scorecard
from ..start.options import APP_PACE
from .files import write_file
from .launch import launch, require_trust
from .options import AsJson, BaseUrl, CustomerModel, Force, ModelName, OutputFile, ReaderName, StoreFolder, Tools, Trust
from .output import UsageError, print_json, print_table, print_text
from .role_play import PersonaName, ScenarioName

TraineeName = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="Keep your scores under this name, or list only its scores.")
]
ListScores = Annotated[
    bool, typer.Option("--scores", help="Show each person's scores and progress instead of playing.")
]
AsCsv = Annotated[bool, typer.Option("--csv", help="Write the scores as CSV. So does --output.")]

NO_NAME = "(no name)"
# How many runs show a trend, and how many are counted at each end of it.
RECENT_RUNS = 12
RUNS_AT_EACH_END = 3


def train(
    scenario: ScenarioName = None,
    trainee: TraineeName = None,
    persona: PersonaName = None,
    customer_model: CustomerModel = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    store: StoreFolder = None,
    trust: Trust = False,
    list_scores: ListScores = False,
    as_csv: AsCsv = False,
    output: OutputFile = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Play the support agent yourself: answer a simulated customer, and get a scorecard."""
    name = trainee_name(trainee)
    workspace = Workspace(
        model=model, base_url=base_url, tools=tools, reader=reader, folder=store, trust=trust, pace=APP_PACE
    )
    if not (list_scores or as_json or as_csv or output):
        require_trust(workspace)
        simulator = Simulator(workspace, persona, customer_model, trainee_name=name)
        chosen = simulator.scenario(scenario) if scenario else None
        launch(workspace, workspace.start(), lambda chat: chat.role_play(simulator, "train", chosen))

    if as_json and (as_csv or output):
        raise UsageError("Give either --json or --csv, not both. --output writes CSV.")
    scores = read_scores(workspace.log, name or None)
    if as_json:
        print_json([{"session": session, "at": at, **asdict(card)} for session, at, card in scores])
    elif as_csv or output:
        export_scores(scores, output, force)
    else:
        print_scores(scores)


def export_scores(scores: Sequence[Score], output: Path | None, force: bool) -> None:
    if output:
        write_file(scores_as_csv(scores), output, force)
    else:
        sys.stdout.buffer.write(scores_as_csv(scores).encode())


def print_scores(scores: Sequence[Score]) -> None:
    """Print how each run ended, and then each person's progress."""
    if not scores:
        print_text("There are no scores yet. `kestrel train --as NAME` plays a scenario.")
        return
    print_table(
        (
            session,
            text.ago(at),
            card.trainee or NO_NAME,
            card.scenario,
            scorecard.OUTCOMES[card.outcome],
            describe_habits(card),
        )
        for session, at, card in scores
    )
    print_text()
    heading = ("who", "result", "latest runs", "habits kept, first → latest", "to work on")
    print_table([heading, *map(progress_row, progress_by_person(scores))])


def describe_habits(card: Scorecard) -> str:
    kept_count = sum(habit.kept for habit in card.habits)
    return f"{kept_count} of {len(card.habits)} habits" if card.habits else ""


def progress_row(progress: Progress) -> tuple[str, ...]:
    cards = progress.cards
    marks = "".join(scorecard.OUTCOMES[card.outcome][0] for card in cards[-RECENT_RUNS:])
    end_length = min(RUNS_AT_EACH_END, len(cards) // 2)
    ends = (cards[:end_length], cards[-end_length:]) if end_length else (cards,)
    return (
        progress.name or NO_NAME,
        f"{progress.right_count} of {len(cards)} right",
        marks,
        " → ".join(map(share_of_habits_kept, ends)),
        progress.weakest_habit or "-",
    )


def share_of_habits_kept(cards: Sequence[Scorecard]) -> str:
    kept = [habit.kept for card in cards for habit in card.habits]
    return f"{sum(kept) / len(kept):.0%}" if kept else "-"
