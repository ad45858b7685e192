"""Rerun saved sessions in this process."""

from kestrel.agents.rerun.batch import Batch
from kestrel.agents.rerun.plan import Planner
from kestrel.agents.variants import Axes


def batch_of(workspace, *sessions, archs=None, on_turn=None):
    planner = Planner(workspace, lambda saved: Axes.from_options(workspace, archs, saved_endpoint=saved))
    return Batch(workspace, planner.plan((session.id, session) for session in sessions), on_turn)


async def rerun_turns(workspace, session, archs=None):
    """Return the states after each original turn and after its rerun."""
    pairs = []
    await batch_of(workspace, session, archs=archs, on_turn=lambda *pair: pairs.append(pair)).run()
    return pairs


async def rerun_once(workspace, session):
    """Return the outcome of a rerun that keeps each turn's architecture."""
    batch = batch_of(workspace, session)
    await batch.run()
    [outcome] = batch.outcomes
    return outcome
