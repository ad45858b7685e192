"""Read the messages and the answer in a question's cells. Each function raises ValueError for a cell that is wrong."""

import re

from pydantic_core import from_json

from ...frozen import Frozen

# The start of a JSON list of texts or of messages, in a CSV cell.
JSON_LIST = re.compile(r'\[\s*["{]')
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/]+0?[!?])")
CUSTOMER_ROLES = ("user", "customer", "human")
OTHER_ROLES = ("assistant", "agent", "system", "developer", "tool")
# One of promptfoo's checks: its name, perhaps a threshold, and a value after a colon.
CHECK = re.compile(r"(?!https?://)(?P<name>[a-z][a-z0-9-]*)(?:\([\d.]+\))?:(?P<value>.*)", re.IGNORECASE | re.DOTALL)
# One of its checks that takes no value, such as `is-json` or `latency(500)`.
BARE_CHECK = re.compile(
    r"(not-)?((is|contains|context)-[a-z-]+|[a-z-]+-relevance|moderation|guardrails|[a-z-]+\([\d.]+\))", re.IGNORECASE
)
# The checks whose value is the answer, and those whose value is a list of parts or of alternatives.
ANSWER_CHECKS = ("equals", "contains", "icontains", "starts-with", "similar", "factuality", "model-graded-factuality")
LIST_CHECKS = ("contains-all", "contains-any", "icontains-all", "icontains-any")
# Checks that are known by their names even in a column that is not promptfoo's, where `Note: …` is a plain answer.
KNOWN_CHECKS = (*ANSWER_CHECKS, *LIST_CHECKS, "javascript", "python", "regex", "llm-rubric")


class Message(Frozen):
    text: str
    is_from_customer: bool = True


def read_messages(cell: object) -> list[Message]:
    """Return the messages in a cell, which is a text or a list of texts or of chat messages."""
    items = as_list(cell)
    messages = [read_chat_message(item) if isinstance(item, dict) else Message(as_text(item)) for item in items]
    return [message for message in messages if message.text or not message.is_from_customer]


def read_chat_message(message: dict[str, object]) -> Message:
    """Read a message with a `role` and a `content`, which is a text or a list of parts."""
    role = str(message.get("role", "user")).strip().lower()
    if role in OTHER_ROLES:
        return Message("", is_from_customer=False)
    if role not in CUSTOMER_ROLES:
        raise ValueError(f"a message has the role '{role}', which is not user, assistant or system")
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if None in texts:
        raise ValueError("the content of a customer's message must be text")
    return Message("\n".join(map(as_text, texts)))


def read_answer(cell: object) -> str:
    """Return the answer in a cell, which is a text, a number, true or false, or a list of one of those."""
    answers = list(dict.fromkeys(filter(None, map(as_text, as_list(cell)))))
    if len(answers) > 1:
        raise ValueError(f"it has {len(answers)} answers. Keep one")
    if answers and SPREADSHEET_ERROR.fullmatch(answers[0]):
        raise ValueError(f"its answer is {answers[0]}, which is a spreadsheet's error")
    return answers[0] if answers else ""


def is_check(answer: str, heading: str) -> bool:
    """Return whether an answer is in promptfoo's column, or begins with the name of one of its common checks."""
    if heading.startswith("__"):
        return True
    match = CHECK.fullmatch(answer)
    return match is not None and match["name"].removeprefix("not-") in KNOWN_CHECKS


def answer_in_check(check: str) -> str:
    """Return the answer in a cell of promptfoo's `__expected` column, such as `$5` for `contains: $5`."""
    match = CHECK.fullmatch(check)
    name, value = (match["name"].lower(), match["value"].strip()) if match else ("equals", check)
    gives_answer = name in ANSWER_CHECKS or (name in LIST_CHECKS and "," not in value)
    is_computed = value.startswith("file://") or "{{" in value
    if not gives_answer or is_computed or BARE_CHECK.fullmatch(check):
        raise ValueError(f"the check '{check[:60]}' does not give one answer. Write `equals:` and the answer")
    return value


def as_list(cell: object) -> list[object]:
    """Return a cell's items if it is a list or the JSON of one, and otherwise the cell as the only item."""
    if isinstance(cell, str) and JSON_LIST.match(cell):
        try:
            cell = from_json(cell)
        except ValueError as error:
            raise ValueError(f"a cell is not a valid JSON list: {error} of the cell") from None
    return cell if isinstance(cell, list) else [cell]


def as_text(value: object) -> str:
    """Return a text, a number or a truth value as text. A missing value is empty."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict | list):
        raise ValueError("it has an object or a list where text is needed")
    return "" if value is None else str(value).strip()
