"""The model fills in a form, and the store's calculator works out the figure.

Choose it when the model reads well and calculates badly, and the store's rules are in code. It alone is given the
calculator. A message that asks for no figure is answered as in the skills architecture.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...policies.store import Store
from ...transcripts.grading.answers.amounts import numbers_in
from ...transcripts.grading.prose import last_line
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn
from ..forms import Form
from . import skills

USES_CALCULATOR = True
# A draft may have these numbers without a source, because it may use them to number a list.
LIST_NUMBERS = range(1, 10)

CLASSIFIER = f"""\
You decide which figure the customer wants worked out for their own case. Read their last message in the light of the \
whole conversation. Choose the figure that they ask for, or that they are adding or changing a fact for, even if some \
facts are missing. Choose "{prompts.NO_CALCULATION}" for any other message, such as a greeting, a question about a \
rule or a request to do something. Never answer the customer."""
FORM_FILLER = """\
You fill in that form from what the customer has written, and never answer them or work anything out. Go through their \
words from start to end. For each fact that they state, copy the few words that state it, exactly, and then give the \
fact's name and value. One sentence may state several facts. Leave out any fact that they have not stated.

An example from another trade. For "Two of us need a sea view room for 3 nights. We're vegan.", the form is:
{"facts": [{"quotation": "Two of us", "guests": 2}, {"quotation": "sea view room", "view": "sea"}, \
{"quotation": "for 3 nights", "nights": 3}, {"quotation": "We're vegan", "diet": "vegan"}]}"""
WRITER = """\
You write the reply. After the customer's last message comes a note from the store's calculator, which has already \
applied every policy. Do no arithmetic of your own, and add no rule or figure that is not in the note."""


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    [generalist] = skills.team(store, options)
    if not store.calculations:
        return [generalist]
    return [
        Agent("classifier", CLASSIFIER, memory="dialogue", sees_directory=False),
        Agent("form_filler", FORM_FILLER, memory="dialogue", sees_directory=False, lead="classifier"),
        Agent("store_calculator", lead="classifier"),
        Agent("writer", WRITER, memory="dialogue", sees_directory=False, lead="classifier"),
        replace(generalist, lead="classifier"),
    ]


async def respond(turn: Turn) -> Words:
    form = await choose_form(turn)
    if form is None:
        return await turn.answer(turn.team["agent"])
    facts = await turn.fill_in(turn.team["form_filler"], form)
    notes = await turn.calculate("store_calculator", form, facts)
    return await write_reply(turn, notes)


async def choose_form(turn: Turn) -> Form | None:
    """Return the form for the figure that the customer wants, or None if the calculator has none for it."""
    forms = turn.forms
    if not forms:
        return None
    figures = "\n".join(f"- {name}: {form.purpose}" for name, form in forms.items())
    note = Words(prompts.SYSTEM, f"The store's calculator can work out:\n{figures}")
    options = [*forms, prompts.NO_CALCULATION]
    choice = await turn.pick(turn.team["classifier"], options, default=prompts.NO_CALCULATION, notes=[note])
    return forms.get(choice.names[0])


async def write_reply(turn: Turn, notes: list[Words]) -> Words:
    """Have the writer word the calculator's notes. A draft with a wrong figure is sent back once.

    If the writer only copies out its instruction, the reply is the calculator's own note.
    """
    draft = await turn.answer(turn.team["writer"], notes)
    fault = find_wrong_figure(draft, notes, turn.messages)
    if fault:
        objection = turn.send_back(draft, "store_calculator", fault)
        draft = await turn.answer(turn.team["writer"], [objection, *notes])
    if prompts.TELL_RESULT in draft.text or prompts.PASS_ON_NOTE in draft.text:
        turn.send_back(draft, "store_calculator", "It copies out the writer's instruction.")
        result, _instruction = notes
        return result
    return draft


def find_wrong_figure(draft: Words, notes: list[Words], messages: list[str]) -> str | None:
    """Say what is wrong if a draft has a figure of its own, or lacks the one that the calculator ends on."""
    written = numbers_in(draft.text)
    given = {number for text in (*messages, *(note.text for note in notes)) for number in numbers_in(text)}
    for number in written:
        if number not in given and number not in LIST_NUMBERS:
            return f"The calculator did not give the figure {number}."
    result, instruction = notes
    figures = [] if instruction.text.startswith(prompts.NO_FIGURE) else numbers_in(last_line(result.text))
    if figures and not any(figure in written for figure in figures):
        return f"The reply must give the calculator's result: {last_line(result.text)}"
    return None
