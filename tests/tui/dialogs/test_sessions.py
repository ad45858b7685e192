from kestrel.transcripts.formats import imports
from support.logs import read_log
from support.reading import until


async def test_a_filter_leads_to_a_failure_whose_replay_shows_what_its_log_said(using, workspace):
    trials = [
        {"traj": [{"role": "user", "content": message}], "task_id": "airline-7", "reward": reward}
        for message, reward in (("Cancel my flight", 0), ("Add a bag", 1))
    ]
    imports.import_transcripts(workspace.log, read_log(trials))
    async with using() as user:
        await user.press("ctrl+o")
        await user.sees("Try: verdict:wrong", "✓ right · reward 1 · tau-bench")
        await user.press(*"verdict:w")
        await user.sees("Choose from right, wrong, none")
        await user.press("enter", *"rong")
        await user.sees("✗ wrong · reward 0 · tau-bench")
        assert "Add a bag" not in user.screen
        await user.press("ctrl+r")
        await user.sees("replay · Cancel my flight", "airline-7", "logged reward")
        assert "Skills" not in user.screen


async def test_a_filtered_list_opens_again_where_it_was_left(using, workspace):
    trials = [{"traj": [{"role": "user", "content": message}], "reward": 0} for message in ("third", "second", "first")]
    imports.import_transcripts(workspace.log, read_log(trials))
    async with using() as user:
        await user.press("ctrl+o", *"reward:0", "down", "ctrl+r")
        await user.sees("replay · second")
        await user.press("escape", "ctrl+o", "down", "ctrl+r")
        await user.sees("replay · third")
        await user.press("escape", "ctrl+o", *"fir")
        await user.sees("“first”")
        await user.press("escape", "ctrl+o")
        await user.sees("or type a filter")


async def test_a_filter_waits_for_many_earlier_sessions_to_be_summarised(using, workspace, monkeypatch):
    monkeypatch.setattr("kestrel.tui.dialogs.sessions.SESSIONS_PER_STEP", 1)
    trials = [{"traj": [{"role": "user", "content": f"trial {n}"}], "reward": n % 2} for n in range(4)]
    imports.import_transcripts(workspace.log, read_log(trials))
    async with using() as user:
        await user.press("ctrl+o")
        with workspace.log.connection.writing() as db:
            db.execute("update sessions set (marks, verdict) = (null, null)")
        user.app.screen.search.value = "verdict:wrong"
        await until(lambda: "trial 1" not in user.screen and "trial 0" in user.screen and "trial 2" in user.screen)
        assert not workspace.log.sessions.outdated()
