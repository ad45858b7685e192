"""Two agents answer apart, and a judge settles any difference.

Choose it when a wrong figure costs more than the extra calls.
"""

from kestrel.agents.agent import Agent

OPTIONS = {"judge_reads": ("policies", "opinions")}

ADVISER = "You hold every policy, and they are below. Work out the answer alone, quoting the rules that you use."
JUDGE = "Two advisers have answered in the notes. Where they differ, decide who is right. Then write the reply."


def team(store, options):
    held = store.teams if options["judge_reads"] == "policies" else ()
    return [
        Agent("judge", JUDGE, policies=held),
        Agent("first", ADVISER, policies=store.teams, memory="dialogue", lead="judge"),
        Agent("second", ADVISER, policies=store.teams, memory="dialogue", lead="judge"),
    ]


async def respond(turn):
    judge, *advisers = turn.team.values()
    opinions = await turn.together(turn.consult(adviser) for adviser in advisers)
    return await turn.answer(judge, notes=opinions)
