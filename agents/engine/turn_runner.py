"""Run an architecture for one turn, within the turn's limits, and say how the turn ends."""

import asyncio
from collections.abc import Callable, Iterable, Mapping

from ...frozen import Frozen
from ...transcripts.events import Event, TurnEnded
from ...transcripts.storage.errors import LogError
from ...transcripts.values import Problem, Stop
from ..models.protocol import Model
from .architecture import Architecture, locate_error
from .calls import Caller
from .fit import require_fit
from .limits import LIMIT_NOTICE, Clock, Limits, TurnStoppedError
from .loop import require_text
from .recorder import Recorder
from .retries import with_retries
from .settings import ChatSettings
from .setup_events import model_change
from .store_tools import tools_by_team
from .turn import Turn
from .variant import Variant


class TurnRunner(Frozen):
    """Runs the turn whose message has just been recorded.

    `models_for` gives each agent of a team its model, and `served_models` gives those that its agents name.
    """

    recorder: Recorder
    variant: Variant
    settings: ChatSettings
    mask_secrets: Callable[[str], str]
    models_for: Callable[[Architecture], Mapping[str, Model]]
    served_models: Callable[[Architecture], Iterable[Model]]

    async def run(self, use_store_tools: bool) -> Iterable[Event]:
        """Return the events that end the turn. Only cancellation and a failure of the database are raised."""
        limits = self.limits()
        clock = Clock(None if self.settings.oversight.is_attended else limits.seconds)
        time_cap = asyncio.timeout(self.settings.turn_seconds)
        try:
            async with time_cap:
                turn = await self.prepare(limits, clock, use_store_tools)
                require_fit(turn, self.variant.architecture, self.variant.model)
                async with clock.running():
                    draft = require_text(await self.variant.architecture.design.respond(turn))
                    reply = await turn.submit_for_review(draft)
        except TurnStoppedError as error:
            return self.stopped(error.stop, error.problem)
        except LogError:
            raise
        except Exception as error:
            if time_cap.expired() or clock.timeout.expired():
                seconds = self.settings.turn_seconds if time_cap.expired() else limits.seconds
                return self.stopped("limit", Problem("time", f"The turn reached its limit of {seconds:g} seconds."))
            file = self.variant.architecture.file
            where = locate_error(file, error) if file else "Kestrel"
            return self.stopped(
                "error", Problem("bug", self.mask_secrets(f"The turn failed inside {where}: {error!r}."))
            )
        return [TurnEnded("answered", reply.text, agent=reply.agent)]

    def limits(self) -> Limits:
        """Return the turn's limits, which grow with the team and with the dialogue so far."""
        session = self.recorder.session
        dialogue_tokens = sum(turn.dialogue_tokens for turn in session.turns_in_context)
        reply_tokens = self.settings.max_tokens or self.variant.model.max_tokens
        visits = self.variant.architecture.visits * self.settings.job.effort
        team = self.variant.architecture.team(self.variant.store).values()
        only_searches = not any(agent.sees_directory or agent.policies for agent in team)
        return Limits.for_team(session.state, dialogue_tokens, reply_tokens, visits, only_searches)

    async def prepare(self, limits: Limits, clock: Clock, use_store_tools: bool) -> Turn:
        """Get every agent's model ready, and return the turn that the architecture is given."""
        variant = self.variant
        models = self.models_for(variant.architecture)
        for model in dict.fromkeys(models.values()):
            await with_retries(model.prepare, model.retries, self.recorder.commit)
        # A server may have named its model only now.
        served_models = self.served_models(variant.architecture)
        self.recorder.commit(*model_change(self.recorder.session.state, variant.model, served_models))

        has_tools = use_store_tools and self.settings.job.uses_store_tools and variant.model.takes_tools
        caller = Caller(
            recorder=self.recorder,
            store=variant.store,
            job=self.settings.job,
            models=models,
            store_tools=tools_by_team(variant.store, self.recorder.session.state) if has_tools else {},
            limits=limits,
            clock=clock,
            max_tokens=self.settings.max_tokens,
            oversight=self.settings.oversight,
            mask_secrets=self.mask_secrets,
        )
        return Turn(caller, variant.architecture.team(variant.store), variant.architecture.settings)

    def stopped(self, stop: Stop, problem: Problem) -> Iterable[Event]:
        """Return the events that end the turn short of an answer."""
        reply = LIMIT_NOTICE if stop == "limit" else None
        return self.recorder.turn.closing_events(stop, problem, reply)
