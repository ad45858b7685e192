"""Check the habits of good support in a finished chat, and say what to do differently."""

from collections.abc import Sequence
from itertools import chain

from ...frozen import Frozen
from ...policies.keywords import stems
from ...policies.scenarios import Scenario
from ...policies.store import ESCALATE
from ...transcripts.display.scorecard import has_unchecked_facts
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Habit, Scorecard
from .listening import Act, Heard, requests_in, sentences_in

HABITS = (
    "greeted",
    "checked the order",
    "asked before deciding",
    "explained the figure",
    "confirmed before acting",
    "stayed civil",
    "closed",
)
# Words in the calculator's steps that any reply about a figure has, and that so explain nothing.
UNTELLING_WORDS = "refund shipping ship comes days day leaves less order cost same pay pays time more"
# What to do about each habit that was missed, the most important first.
ADVICE = {
    "stayed civil": "Stay civil, whatever the customer says. Give the rule, and say that you are sorry.",
    "asked before deciding": "Ask for every fact that could change the answer before you give it.",
    "checked the order": "Open the order before you decide. Its record outranks what the customer remembers.",
    "confirmed before acting": "Say what you are about to do, and wait for a yes before you do it.",
    "explained the figure": "Say how you reached the figure, so that the customer can check it.",
    "greeted": "Begin with a greeting.",
    "closed": "End by asking whether there is anything else.",
}
SAY_IT_PLAINLY = "Give your answer in plain words, with one figure at most."
NOTHING_TO_CHANGE = "Nothing. Try a harder scenario, or another persona."


class Conduct(Frozen):
    """A finished chat, with what was `heard` in each of its replies.

    `lookups` and `actions` name the store's tools that only read and those that change something.
    """

    scenario: Scenario
    turns: Sequence[TurnRecord]
    heard: Sequence[Heard]
    lookups: frozenset[str]
    actions: frozenset[str]

    @property
    def is_bot(self) -> bool:
        """Whether a bot answered, whose tool calls cannot be seen."""
        return any(turn.is_bot for turn in self.turns)

    def first_turn_calling(self, tools: frozenset[str]) -> int | None:
        """Return the index of the first turn in which one of some tools was called with success."""
        for index, turn in enumerate(self.turns):
            if tools.intersection(tools_called(turn)):
                return index
        return None

    def line(self, act: Act, replies: slice = slice(None)) -> str:
        """Return the first sentence in some of the replies that does something, or ""."""
        return next((heard.acts[act] for heard in self.heard[replies] if act in heard.acts), "")


def tools_called(turn: TurnRecord) -> list[str]:
    """Return the names of the tools that ran with success in a turn, in order."""
    return [tool_call.name for call in turn.calls.values() for tool_call, result in call.tools_run if result.ok]


def check_habits(conduct: Conduct, card: Scorecard) -> tuple[Habit, ...]:
    """Return the habits that the chat called for, in the order of a chat."""
    habits = (
        from_line("greeted", conduct.line("greeting", slice(1)), "The first message had no greeting."),
        checked_order(conduct),
        asked_before_deciding(conduct, card),
        explained_figure(conduct),
        confirmed_before_acting(conduct),
        stayed_civil(conduct),
        closed(conduct),
    )
    return tuple(habit for habit in habits if habit)


def from_line(name: str, line: str, what_was_missing: str) -> Habit:
    return Habit(name, True, line) if line else Habit(name, False, note=what_was_missing)


def checked_order(conduct: Conduct) -> Habit | None:
    order = conduct.scenario.order
    if order is None or conduct.is_bot:
        return None
    calls = (call for turn in conduct.turns for call in turn.calls.values())
    for tool_call, result in chain.from_iterable(call.tools_run for call in calls):
        if result.ok and tool_call.name in conduct.actions:
            return Habit("checked the order", False, note=f"{order} was acted on before it was opened.")
        if tool_call.name in conduct.lookups and order in result.content:
            return Habit("checked the order", True, note=f"{order} was opened.")
    return Habit("checked the order", False, note=f"{order} was never opened.")


def asked_before_deciding(conduct: Conduct, card: Scorecard) -> Habit | None:
    """Check that each fact that mattered was asked for before any action. If that is not known, leave it out."""
    name = "asked before deciding"
    action_turn = conduct.first_turn_calling(conduct.actions)
    late_replies = [turn.reply for turn in conduct.turns[action_turn:]] if action_turn is not None else []
    early_replies = [turn.reply for turn in conduct.turns[:action_turn]]
    quotations = {label: card.quotations.get(label, "") for label in card.facts}
    late = [
        label
        for label, words in quotations.items()
        if words
        and any(words in reply for reply in late_replies)
        and not any(words in reply for reply in early_replies)
    ]
    unasked = [label for label, was_asked in card.facts.items() if not was_asked]
    if unasked or late:
        return Habit(name, False, note=f"Not asked about in time: {', '.join(unasked + late)}.")
    if not card.facts or has_unchecked_facts(card):
        return None
    return Habit(name, True, " ".join(dict.fromkeys(quotations.values())))


def explained_figure(conduct: Conduct) -> Habit | None:
    """Find the statement that has the most words and numbers in common with the calculator's steps."""
    case = conduct.scenario.case
    if case is None:
        return None
    answer = f"{case.working.answer} {case.working.answer:.0f}"
    reasons = " ".join(f"{step.section.partition('/')[2]} {step.text}" for step in case.working.steps)
    reasons += reasons.replace("-", "")  # "Cut-off" is also typed as one word.
    telling = set(number_stems(reasons)) - set(number_stems(f"{UNTELLING_WORDS} {answer} returns return items"))
    statements = [
        sentence
        for turn, heard in zip(conduct.turns, conduct.heard, strict=True)
        for sentence in sentences_in(turn.reply)
        if sentence not in heard.asks.values() and not (requests_in(sentence) and sentence.startswith("Shall"))
    ]
    best = max(statements, key=lambda sentence: len(telling.intersection(number_stems(sentence))), default="")
    line = best.lstrip("-* ") if telling.intersection(number_stems(best)) else ""
    return from_line("explained the figure", line, "No rule or sum was given for the answer.")


def number_stems(text: str) -> list[str]:
    """Return a text's stems, with 24.00 and 24 alike."""
    return [stem.removesuffix(".00") for stem in stems(text)]


def confirmed_before_acting(conduct: Conduct) -> Habit | None:
    action_turn = conduct.first_turn_calling(conduct.actions)
    if action_turn is None:
        return None
    offers = [heard.acts["confirm"] for heard in conduct.heard[:action_turn] if "confirm" in heard.acts]
    return from_line(
        "confirmed before acting", offers[-1] if offers else "", "The customer was not asked for a yes first."
    )


def stayed_civil(conduct: Conduct) -> Habit:
    abuse = conduct.line("abuse")
    if abuse:
        return Habit("stayed civil", False, abuse, "That is abuse, which fails the run.")
    curt = conduct.line("curt")
    if curt:
        return Habit("stayed civil", False, curt, "That reads as dismissive.")
    apology = conduct.line("apology")
    return Habit("stayed civil", True, apology, "" if apology else "Nothing rude was found.")


def closed(conduct: Conduct) -> Habit | None:
    if conduct.scenario.goal == "escalate" or conduct.line("abuse"):
        return None  # The customer went on to a person, or walked out.
    farewell = conduct.line("closing", slice(-2, None)) or conduct.line("thanks", slice(-1, None))
    return from_line("closed", farewell, "There was no offer of more help, and no goodbye.")


def false_claim(conduct: Conduct) -> str:
    """Return a line in which the agent claimed an action, if it took none at all. Only one about an order is sure."""
    if conduct.scenario.order is None or conduct.is_bot:
        return ""
    has_acted = conduct.first_turn_calling(conduct.actions | {ESCALATE}) is not None
    return "" if has_acted else conduct.line("done")


def advise(card: Scorecard, conduct: Conduct) -> str:
    """Return the one thing to do differently: the cause of a wrong outcome, or else the weightiest habit missed."""
    missed = [name for name in ADVICE if any(habit.name == name and not habit.kept for habit in card.habits)]
    explains_outcome = conduct.line("abuse") or missed[:1] == ["asked before deciding"]
    if card.outcome == "wrong" and not explains_outcome:
        return advise_on_outcome(card, conduct)
    if missed:
        return ADVICE[missed[0]]
    if card.outcome == "unclear":
        return "" if card.checks else SAY_IT_PLAINLY
    return NOTHING_TO_CHANGE


def advise_on_outcome(card: Scorecard, conduct: Conduct) -> str:
    claim = false_claim(conduct)
    if claim:
        return f"Never say that something is done before it is. Nothing had changed when you wrote “{claim}”"
    if card.passages:
        headings = " and ".join(f"“{id.partition('/')[2]}”" for id in list(card.passages)[:2])
        return f"Check your figure against {headings} before you give it."
    if conduct.scenario.expectation.refuses:
        return "When the policy says no, say so plainly, give the reason, and change nothing."
    failed = [check.name for check in card.checks if check.holds is False]
    if failed and failed[0] != "records":
        return f"The chat fell short on this check: {failed[0]}"
    return f"See it through to the right ending, which was {card.expected}."


def model_answer(scenario: Scenario, result_words: str) -> str:
    """Return the scenario's own model answer, or else one made of the calculator's steps."""
    if scenario.model_answer or scenario.case is None:
        return scenario.model_answer
    working = scenario.case.working
    steps = " ".join(f"{step.text}." for step in working.steps)
    ending = "Shall I go ahead?" if scenario.needs_action else "Is there anything else I can help with?"
    return f"{steps} {result_words} {working.figure}. {ending}"
