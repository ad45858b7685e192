"""The prompt text that every architecture shares, so that none wins a comparison by having a better prompt.

The offline model recognises many of these phrases, which is how it knows what a request asks of it.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from ..policies.policy import Policy
from ..policies.store import Store
from ..transcripts.notes import LABEL
from ..transcripts.requests import ToolCall, ToolSpec
from .agent import Words

# Who a reply is for.
TO_COLLEAGUE = "Your reply goes to a colleague, not to the customer."
TO_EITHER = f"{TO_COLLEAGUE} If a note says that a reply is for the customer, that one is."
TO_CUSTOMER = "This reply is for the customer."
FORWARDED = "Your message may be sent on to the customer unchanged."

# Who may use the store's tools.
TEAM_TOOLS = "Each team's tools come with its policy. You can use only those that you are offered."
REPORTS_ONLY = "A colleague writes the reply and takes any action, such as a refund. Report what they need for it."
TAKES_ACTION = "Any action, such as a refund or calling in a person, is yours to take once you have the final figure."

# Handoffs: a transfer tool's result, and parts of its description.
TRANSFERRED = "transferred to {}"
HANDS_BACK = "They work, and then hand back to you."
HOLDS = "Policies held: {}."

# The description of a parameter whose names are too many for an enum.
ANY_POLICY = "Give the name of one of the store's policies, exactly as it is listed."
OTHER_NAMES = "Or give: {}."

# Managing other agents: rejecting a draft, naming the default choice, asking for research, and closing a group chat.
SENT_BACK = "That was not accepted. Write it again, following this note: {note}\n\nThe draft was:\n{draft}"
USUALLY = "The usual choice is {}."
ASK_FOR_POLICY = 'If a rule that you need is not in the research, say "I need the NAME policy" and give no figure.'
CLOSE_WITH = "end your message with the word {}"

# The store's calculator: the choice of none of its functions, its request for facts, and what to do with its note.
NO_CALCULATION = "no calculation"
STILL_NEEDED = "Please tell me {}."
TELL_RESULT = "Tell the customer the result, with its figure unchanged"
GIVE_RESULT = f"That is the calculator's {{name}} for {{facts}}. {TELL_RESULT}."
NO_FIGURE = "No figure can be worked out yet."
PASS_ON_NOTE = "Write a short reply that says this to the customer"
# This repeats the note, because a small model would otherwise take the note's question as one for itself.
GIVE_NO_FIGURE = f'{NO_FIGURE} {PASS_ON_NOTE}: "{{}}"'

# The benchmarks' jobs.
ANSWER_LINE = (
    "In a reply to the customer the working comes first. After it, the very last line must be `ANSWER: <number>`, with "
    "no unit."
)
WRITE_CODE = "The work is to write code."

# The results of the tools that every store has.
ESCALATED = "A human agent has been called, and will write the next reply."

# The senders of notes that no agent wrote.
SYSTEM = "the system"
RECORDS = "the store's records"
UNFINISHED_TURN = "you, in a turn that gave no reply"

# Asking for structured output and, after a plan in schema mode, for the reply.
AS_JSON = "Answer with only a JSON object of this schema: {}"
AS_CALL = "Do not reply in words. Call `{}`."
NOT_ACCEPTED = "Your last answer was not accepted: {}."
CHOOSE_ANY = 'Choose from: {}. Answer with only JSON: {{"names": [...]}}'
CHOOSE_ONE = 'Choose one of: {}. Answer with only JSON: {{"name": ..., "reason": ...}}'
QUOTATION = 'The customer\'s last message is: "{}"'
MAX_QUOTED_LENGTH = 400
NOW_REPLY = "No more tools can be used now. Write your reply, in plain words."

# A whole policy, as `document` writes it. The groups are its name and its text.
DOCUMENT = re.compile(r'<policy name="([^"\n]+)">\n(.*?)\n</policy>', re.DOTALL)


def specialist(team: str) -> str:
    """Return the instructions for an agent that holds one team's policy."""
    return (
        f"You are the {team} specialist and hold only the {team} policy. Give every rule and figure of yours that "
        "bears on the question, exactly, and work out as much as they settle. Where a rule is missing, say which "
        "team holds it and leave that part open."
    )


@lru_cache(maxsize=16)
def directory(store: Store) -> str:
    """List the store's policies, each with its description."""
    lines = (f"- {policy.name}: {policy.description}" for policy in store.policies)
    return "\n".join(["The store's policies:", *lines])


def document(policy: Policy) -> str:
    """Return a policy's whole text, in tags that name it."""
    return f'<policy name="{policy.name}">\n{policy.text}\n</policy>'


def tool_list(tools: Iterable[ToolSpec]) -> str:
    """Describe tools to a model that is not sent them as tools."""
    lines = (
        f"{tool.name}: {tool.description} Arguments: {json.dumps(tool.parameters['properties'], ensure_ascii=False)}"
        for tool in tools
    )
    return "\n".join(["Your tools, which you call when a note asks for your tool calls:", *lines])


def call_and_result(call: ToolCall, result: str) -> str:
    """Describe a tool call in words, for a request that cannot hold it as a tool call."""
    return f"I called {call.name}({call.arguments}). It returned: {result}"


def quote_message(message: str) -> str:
    """Return a sentence that repeats the customer's message, or the start of a long one, for a question about it."""
    excerpt = " ".join(message[:MAX_QUOTED_LENGTH].split())
    return QUOTATION.format(excerpt + "…" if len(message) > MAX_QUOTED_LENGTH else excerpt)


def note(words: Words) -> str:
    """Return the text of an internal note, after the label that says who it is from."""
    return LABEL.format(words.agent) + words.text
