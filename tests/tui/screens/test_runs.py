from kestrel.agents.bench.attempts import Bench
from kestrel.agents.bench.plan import Plan
from kestrel.agents.bench.runner import Budget, Runner
from kestrel.agents.endpoint import Endpoint
from kestrel.transcripts.storage.runs import Run
from kestrel.tui.theme import LIGHT
from support.reading import until
from support.server import calls, says, transfer


async def test_enter_on_the_grid_replays_the_wrong_attempt_with_its_diagnosis(using, server, workspace):
    server.script(says("ANSWER: 28.40"), calls(transfer("shipping")), says("ANSWER: 32"))
    both = ("single", "handoffs")
    draft = Plan("questions", both, ("silver-remote",), repeats=2, max_tokens=99)
    bench = Bench(workspace, await Bench(workspace, draft).completed_plan())
    workspace.log.runs.add(run := Run(bench.plan.json()))
    await Runner(bench, run, Budget()).run_trials(1)
    async with using(size=(80, 24)) as user:
        await user.commands("Bench")
        await user.sees("questions  4/4  2 variants", "test-model")
        await user.press("enter")
        await user.sees("too close to call", "✓ ✓", "✗ ✓")
        await user.press("right")
        await user.sees("missed rule")
        await user.commands("light or dark")
        await until(lambda: LIGHT.error in str(user.app.screen.grid.get_cell_at((0, 2)).spans))
        await user.press("enter")
        await user.sees("No agent saw the membership policy", "the end")
        await user.press("escape", "2")
        await user.sees("✓ Right")


async def test_the_grid_of_a_mixed_run_marks_answers_only_where_they_mean_something(using, server, workspace):
    endpoints = (Endpoint("offline"), Endpoint("offline/hasty"), Endpoint("test-model", server.url))
    draft = Plan(
        "questions", ("handoffs",), ("silver-remote",), 1, 99, endpoints=tuple(map(Endpoint.to_json, endpoints))
    )
    bench = Bench(workspace, await Bench(workspace, draft).completed_plan())
    workspace.log.runs.add(run := Run(bench.plan.json()))
    await Runner(bench, run, Budget()).run_trials()
    async with using(size=(80, 24)) as user:
        await user.commands("Bench")
        await user.sees("3/3  3 variants")
        await user.press("enter")
        await user.sees("offline/hasty", "(rule-based)", "~", "✗", "✓")
        await user.press("right")
        await user.sees("unseen policy")
