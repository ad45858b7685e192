"""Run one of the store's calculations on the facts from a form."""

import json

from ...transcripts.events import Acted
from ...transcripts.grading.prose import last_line, without_markup
from .. import prompts
from ..agent import Words
from ..forms import Facts, Form, form_for
from ..tools import Result, ToolError
from .context import TurnContext
from .records import is_signed_in
from .store_tools import as_tool
from .tool_use import safe_to_save


def available_forms(turn: TurnContext) -> dict[str, Form]:
    """Return the forms of the store's calculations by name. A guest gets none that needs a customer."""
    forms = map(form_for, turn.store.calculations)
    return {form.name: form for form in forms if form.is_for_guests or is_signed_in(turn.state, turn.store)}


async def calculate(turn: TurnContext, step: str, form: Form, facts: Facts) -> list[Words]:
    """Run a calculation as a step in code. Return a note of what came of it, and one on how to reply."""
    commit = turn.caller.recorder.commit
    missing = form.missing_from(facts)
    if missing:
        request = prompts.STILL_NEEDED.format("; ".join(field.question for field in missing))
        commit(Acted(f"still needs {', '.join(field.name for field in missing)}", detail=request, agent=step))
        return [Words(step, request), Words(prompts.SYSTEM, prompts.GIVE_NO_FIGURE.format(request))]

    arguments = json.dumps({name: fact.value for name, fact in facts.items()})
    try:
        result = await as_tool(form.calculation).run(turn, arguments)
    except ToolError as error:
        reason = safe_to_save(turn, str(error))
        commit(Acted(f"gave no figure: {reason}", detail=reason, agent=step))
        return [Words(step, reason), Words(prompts.SYSTEM, prompts.GIVE_NO_FIGURE.format(reason))]

    assert isinstance(result, Result)
    outcome = without_markup(last_line(result.text))
    commit(*result.events, Acted(f"worked it out: {outcome}", detail=result.text, agent=step))
    instruction = prompts.GIVE_RESULT.format(name=form.name, facts=form.describe(facts))
    return [Words(step, result.text), Words(prompts.SYSTEM, instruction)]
