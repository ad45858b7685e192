"""What the offline model says and does next."""

import math
import re
from collections.abc import Mapping

from ....policies.calculation import Calculator, Phrasebook, Question
from ....policies.keywords import stems
from ....transcripts.state import unique
from ... import prompts
from . import tool_calls
from .intents import CONFIRM, OFFER, agrees, denies, errand, orders
from .view import ORDER, STUCK, Reply, View, filling, quote, stuck

SMALL_TALK = {
    r"\b(thanks?|thx|cheers|great|perfect|ok(ay)?|cool|got it)\b": "You're welcome. Is there anything else?",
    r"\b(bye|goodbye|that'?s all)\b": "Goodbye, and thank you for shopping with us.",
    r"\b(hi|hello|hey|good (morning|afternoon|evening)|how are you)\b": "Hello! What can I help you with today?",
    r"\b(who|what) are you|what can you|\bhelp\b": "I'm a rule-based stand-in for a model. Try:\n\n{}",
}
PUZZLED = "I didn't understand that: I'm a rule-based stand-in, not a language model. Try:\n\n{}"
NO_CODE = "I cannot write code: I'm a rule-based stand-in, not a language model."


def reply(view: View) -> Reply:
    text, calls = (NO_CODE, ()) if prompts.WRITE_CODE in view.request.prompt else respond(view)
    if calls := calls or tool_calls.choice(view, []) or tool_calls.forward(view, text):
        return text if tool_calls.is_transfer(calls[0]) else "", calls
    closing = filling(prompts.CLOSE_WITH, view.request.prompt)
    return f"{text}\n\n{closing}" if closing and not text.startswith(STUCK) else text, ()


def respond(view: View) -> Reply:
    calculator = view.store.calculator
    if calculator is None:
        return errand(view) or passage(view, view.questions[-1].lower())
    question = calculator.phrasebook.read_question(said(view), view.account)
    question = on_record(view, calculator.phrasebook, question)
    if action := errand(view) or orders(view, question):
        return action
    return passage(view, question) if isinstance(question, str) else figure(view, calculator, question)


def on_record(view: View, phrasebook: Phrasebook, question: Question | str) -> Question | str:
    """What the store knows of an order outranks what the customer says of it."""
    lines = {order[1]: order[2] for _, text in view.replies if text.endswith(CONFIRM) for order in ORDER.finditer(text)}
    if not isinstance(question, str) and question.function == "refund" and question.stated.get("order") in lines:
        return question.with_facts(phrasebook.read_facts(lines[str(question.stated["order"])]))
    return question


def said(view: View) -> list[str]:
    """The customer's messages, with the facts of each order that a reply settled on in their place among them."""
    messages = [[message] for message in view.questions]
    for place, text in view.replies:
        answer = messages[place] if 0 < place < len(messages) else []
        if text.endswith(CONFIRM) and (order := ORDER.search(text)) and answer and not denies(answer[0]):
            messages[place - 1].append(f"refund for {order[1]}: {order[2]}")
            if agrees(answer[0]):
                answer.pop(0)
    return [message for group in messages for message in group]


def figure(view: View, calculator: Calculator, question: Question) -> Reply:
    """Give the calculator's answer, but only once the text of every rule it used is in the request."""
    if request := question.request_for_facts():
        return request, tool_calls.choice(view, [question.policy])
    ids, answer, expression = worked(calculator, question, prompts.ANSWER_LINE in view.request.prompt)
    needed = [view.store.sections[id] for id in ids]
    if routed := tool_calls.choice(view, unique(section.policy for section in needed)):
        return "", routed
    mine = [section for section in needed if section in view.held]
    lacking = unique(section.policy for section in needed if section not in mine and section not in view.quoted)
    if calls := tool_calls.forward(view, answer) or tool_calls.reach(view, lacking, str(question)):
        return quote(section for section in mine if section not in view.quoted), calls
    if not lacking and expression and (calls := tool_calls.work_out(view, expression)):
        return "", calls
    if lacking:
        answer = stuck(lacking)
    if not view.to_colleague or (prompts.FORWARDED in view.request.prompt and mine == needed):
        return answer, ()
    # Only a lead's last message rises, so it repeats what its workers quoted.
    passed_on = [section for section in needed if section in view.quoted] if tool_calls.leads(view) else mine
    return f"{answer}\n\n{quote(passed_on)}".strip(), ()


def worked(calculator: Calculator, question: Question, answer_line: bool) -> tuple[tuple[str, ...], str, str]:
    """The sections that the answer rests on, the answer, and its working as one expression."""
    try:
        working = calculator.calculate(question.function, question.facts)
    except ValueError as error:
        return calculator.limits, f"I can't work that out: {error}.", ""
    steps = "\n".join(f"- {step.text}" for step in working.steps)
    result = calculator.functions[question.function].result
    answer = f"For {question.details}:\n\n{steps}\n\n{result} **{working.figure}**."
    if (order := question.stated.get("order")) and question.function == "refund" and working.answer:
        answer += f"\n\n{OFFER.format(working.figure, order, question.condition)}"
    return working.sections, f"{answer}\n\nANSWER: {working.answer}" if answer_line else answer, working.expression


def passage(view: View, message: str) -> Reply:
    """For a question with no figure, the best-matching section of the best-matching policy."""
    chat = next((said for cue, said in SMALL_TALK.items() if re.search(cue, message)), None)
    topic = re.sub("|".join(SMALL_TALK), "", message)
    policy = best_match(topic, {name: (name, description) for name, description in view.directory.items()})
    wanted = [policy] if policy else []
    if routed := tool_calls.choice(view, wanted):
        return "", routed
    if policy is None:
        return (chat or PUZZLED).format(examples(view)), ()
    sections = [section for section in view.held + view.quoted_this_turn if section.policy == policy]
    if not sections:
        return ("", calls) if (calls := tool_calls.reach(view, wanted, message)) else (stuck(wanted), ())
    # A title's section is the preamble: the answer only when no other fits.
    others = {section.id: section for section in sections if not section.text.startswith("# ")}
    best = best_match(topic.replace(policy, ""), {id: (s.heading, s.text) for id, s in others.items()})
    return f"This is the closest passage I can find.\n\n{quote([others[best] if best else sections[0]])}", ()


def examples(view: View) -> str:
    by_policy = [f"Tell me about {name.replace('_', ' ')}." for name in list(view.directory)[:4]]
    return "\n".join(f"- {example}" for example in view.store.examples or by_policy)


def best_match(message: str, candidates: Mapping[str, tuple[str, str]]) -> str | None:
    """A word counts for more when it is rare, when it is in the title, and when it comes early in the text."""
    words = {name: (stems(title), stems(f"{title} {text}")) for name, (title, text) in candidates.items()}
    scores = dict.fromkeys(candidates, 0.0)
    for stem in set(stems(re.sub(r"how much (is|are)|\bcosts?\b", "price", message))):
        holders = [name for name, (_, everywhere) in words.items() if stem in everywhere]
        for name in holders:
            title, everywhere = words[name]
            weight = 1 + (stem in title) + 1 / (2 + everywhere.index(stem))
            scores[name] += weight * math.log(1 + len(words) / len(holders))
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None
