"""An agent's next request extends its last, so that a server reads again as little as it can."""

from itertools import pairwise

import pytest

from kestrel.agents import prompts
from kestrel.agents.engine.job import Job
from kestrel.transcripts.notes import LABEL_OPENING
from support import QUESTION
from support.server import by_rule, by_schema

MESSAGES = (QUESTION, "I want to return my monitor", "yes", "I opened it and I'll drop it off", "yes please", "thanks")


def as_read(request):
    """A request's messages in the order that a chat template writes them out."""
    return "\n\n".join(message.content + "".join(map(repr, message.tool_calls)) for message in request.messages)


def without_question(request, call):
    """In schema mode a request ends with a note that asks for a plan, a decision or the reply, for that call only."""
    text = as_read(request)
    asks = request.dialect.tools == "schema" and (call.began.structured or text.endswith(prompts.NOW_REPLY))
    return text.rpartition(f"\n\n{LABEL_OPENING}")[0] if asks else text


@pytest.fixture(params=["native", "schema"])
async def requests(request, server, start, workspace, arch):
    """Each agent's requests, with their turns and calls, in a session that opens an order and asks for a refund."""
    workspace.tools = request.param
    server.improvise = by_rule if request.param == "native" else by_schema
    chat = start(arch, customer="heron")
    by_agent = {}
    for message in MESSAGES:
        turn = await chat.send(message)
        assert turn.stop == "answered"
        for call in turn.calls.values():
            by_agent.setdefault(call.agent, []).append((turn, call, chat.session.history.archive.request(call.id)))
    assert chat.state.refunds or request.param == "schema"
    return by_agent


def test_each_request_keeps_the_prompt_and_tools_and_extends_the_messages_of_the_agents_last(requests, arch):
    for agent, agent_requests in requests.items():
        for (turn, call, before), (next_turn, _, after) in pairwise(agent_requests):
            assert (after.prompt, after.tools) == (before.prompt, before.tools), agent
            prefix = without_question(before, call)
            if next_turn is not turn:  # Notes about one turn's task are not kept for the next.
                prefix = prefix[: prefix.rfind(turn.message) + len(turn.message)]
            starts_afresh = arch == "subagents" and agent != "manager"
            assert starts_afresh or as_read(after).startswith(prefix), agent


def test_all_agents_begin_with_the_same_text_and_no_prompt_holds_state_that_changes(requests, workspace):
    every_prompt = {request.prompt for agent_requests in requests.values() for _, _, request in agent_requests}
    directory = prompts.directory(workspace.store)
    assert all(prompt.startswith(Job().goal(workspace.store)) for prompt in every_prompt)
    assert len({prompt.partition(directory)[0] for prompt in every_prompt if directory in prompt}) <= 1
    assert not any("under discussion" in prompt or "awaiting approval" in prompt for prompt in every_prompt)
