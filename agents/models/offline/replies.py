"""Decide what the offline model does next: gather what its draft rests on, or else say it."""

import re
from collections.abc import Sequence

from ....frozen import replace
from ....policies.language.dialogue import follow
from ....policies.policy import Section
from ....transcripts.requests import ToolCall
from ....transcripts.state import unique
from ... import prompts
from . import tool_calls
from .forms import form_step
from .passages import answer_by_search, offer_choices
from .responses import draft_response, result_of
from .view import RequestView
from .wording import (
    CALL_TASK,
    NEEDS_POLICY,
    QUOTE_TASK,
    Draft,
    Reply,
    StoreCall,
    describe_missing,
    paragraphs,
    quote,
    read_placeholder,
)

CANNOT_CODE = "I cannot write code: I'm a rule-based stand-in, not a language model."
FOR_A_COLLEAGUE = "The rest is for a colleague to do."
# The readings to offer when a message is like nothing at all.
USUAL_READINGS = ("order_status", "return_item", "shipping_cost")


def reply(view: RequestView) -> Reply:
    """Return the model's reply to a request, in the form that the request asks for."""
    if view.store.calculations and (form_reply := form_step(view)):
        return form_reply
    step = Reply(CANNOT_CODE) if prompts.WRITE_CODE in view.request.prompt else next_step(view)
    # An agent that is offered `choose` has to call it, even with no policy to ask for.
    calls = step.calls or tool_calls.choose(view, []) or tool_calls.forward_answer(view, step.text)
    if calls:
        # Text goes only with a handoff, where it is for the agent that takes over.
        text = step.text if tool_calls.is_handoff(calls[0]) else ""
        return Reply(text, calls)
    closing_word = read_placeholder(prompts.CLOSE_WITH, view.request.prompt)
    if closing_word and not step.text.startswith(NEEDS_POLICY):
        return Reply(f"{step.text}\n\n{closing_word}")
    return step


def next_step(view: RequestView) -> Reply:
    """Respond to a colleague's task or to the customer's last message."""
    draft = draft_for_task(view)
    if draft:
        return gather_or_say(view, draft)
    understanding = follow(view.store, view.exchanges, view.account, view.orders)
    is_for_the_policies = not understanding.is_understood or any(
        topic.intent.searches for topic in understanding.topics
    )
    if is_for_the_policies and not view.store.intent_files:
        return answer_by_search(view, understanding.message)
    if understanding.is_understood:
        return gather_or_say(view, draft_response(view, understanding))
    recognizer = view.recognizer
    usual = (recognizer.intents[name] for name in USUAL_READINGS)
    readings = unique(intent.label for intent in (*recognizer.guesses(understanding.message), *usual))
    return gather_or_say(view, offer_choices(view, readings))


def draft_for_task(view: RequestView) -> Draft | None:
    """Return the draft for a colleague's request to call a tool or to quote sections, if that is the message."""
    call = re.fullmatch(re.escape(CALL_TASK).replace(r"\{\}", "(.+?)"), view.task)
    if call:
        return replace(result_of(view, StoreCall(call[1], call[2])), text="")
    quotation = re.fullmatch(re.escape(QUOTE_TASK).replace(r"\{\}", "(.+)"), view.task)
    if quotation:
        return Draft(section_ids=tuple(id for id in quotation[1].split("; ") if id in view.store.sections))
    return None


def gather_or_say(view: RequestView, draft: Draft) -> Reply:
    """Say a draft, but only once its tool has been called and the text of every rule that it used is in the request."""
    needed = [view.store.sections[id] for id in draft.section_ids]
    held = [section for section in needed if section in view.held_sections]
    unquoted = [section for section in needed if section not in view.quoted_sections]
    missing = [section for section in unquoted if section not in held]
    missing_policies = unique(section.policy for section in missing)
    teams = teams_for(view, draft)
    calls = tool_calls.choose(view, unique([section.policy for section in needed], teams[:1]))
    if calls:
        return Reply(calls=calls)

    if prompts.ANSWER_LINE not in view.request.prompt:
        draft = replace(draft, answer_line="")
    text = str(draft)
    if draft.call:
        calls = tool_calls.use_store_tool(view, draft.call, teams)
        text = FOR_A_COLLEAGUE if prompts.REPORTS_ONLY in view.request.prompt else describe_missing(teams[:1])
    else:
        task = draft.task or QUOTE_TASK.format("; ".join(draft.section_ids))
        calls = (
            tool_calls.forward_answer(view, text)
            or tool_calls.search_for_sections(view, missing)
            or tool_calls.reach_policies(view, missing_policies, task)
        )
        if missing_policies:
            text = describe_missing(missing_policies)
        elif draft.expression and not calls:
            calls = tool_calls.check_figure(view, draft.expression)
    if calls:
        # If this is a handoff, the next agent needs the rules that only this one has seen.
        return Reply(quote(section for section in unquoted if section in held), calls)
    return Reply(with_evidence(view, text, needed, held))


def teams_for(view: RequestView, draft: Draft) -> list[str]:
    """Return the teams that can make a draft's call, with any whose policy the draft needs anyway first."""
    if draft.call is None:
        return []
    policies = unique(view.store.sections[id].policy for id in draft.section_ids)
    teams = view.teams_with_tool(draft.call.name)
    return list(unique((policy for policy in policies if policy in teams), teams))


def with_evidence(view: RequestView, text: str, needed: Sequence[Section], held: Sequence[Section]) -> str:
    """Add to a reply the tool results and the sections that a colleague needs. The customer gets neither."""
    can_be_forwarded = prompts.FORWARDED in view.request.prompt and held == needed and not view.results
    if not view.replies_to_colleague or can_be_forwarded:
        return text
    sections = held
    if tool_calls.is_supervisor(view):
        # Only a supervisor's last message is passed up, so it repeats what its workers quoted.
        sections = [section for section in needed if section in view.quoted_sections]
    results = (prompts.call_and_result(ToolCall("", *call), result) for call, result in view.results.items())
    return paragraphs(text, *results, quote(sections))
