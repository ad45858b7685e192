"""Work out the replies to suggest to a customer, from the wording of the agent's last message."""

import re

MAX_SUGGESTIONS = 4
MAX_SUGGESTION_LENGTH = 70
# A line that ends in a question, and then a numbered list. The group is the list.
CHOICES = re.compile(r"\?\n\n?((?:\d\. .+(?:\n|\Z))+)")
QUESTION = re.compile(r"(?:[^.!?\n]|\.(?=\S))+\?")
YES_OR_NO_QUESTION = re.compile(r"(shall|should|would|do|did|have|has|is|are|will|may) (?!.*\bor\b)", re.IGNORECASE)
# A reply's question is at its end, so no more of a long one is searched.
TAIL_LENGTH = 1000


def offered_choices(reply: str) -> tuple[str, ...]:
    """Return the items of a short numbered list that a reply asks the customer to pick from."""
    match = CHOICES.search(reply[-TAIL_LENGTH:])
    choices = tuple(line.partition(" ")[2] for line in match[1].splitlines()) if match else ()
    is_short = len(choices) <= MAX_SUGGESTIONS and all(len(choice) <= MAX_SUGGESTION_LENGTH for choice in choices)
    return choices if is_short else ()


def suggested_replies(reply: str) -> tuple[str, ...]:
    """Return a reply's choices, or a yes and a no if it ends by asking for one of those alone."""
    choices = offered_choices(reply)
    if choices:
        return choices
    last_paragraph = reply[-TAIL_LENGTH:].strip().rpartition("\n\n")[2]
    questions = QUESTION.findall(last_paragraph)
    if len(questions) == 1 and YES_OR_NO_QUESTION.match(questions[0].strip()):
        return ("Yes", "No")
    return ()
