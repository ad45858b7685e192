"""The tools that Kestrel supplies to every store."""

from ...transcripts.events import Escalated
from ...transcripts.notes import RECALLED
from ...transcripts.storage.recall import recall_passages
from .. import prompts
from ..tools import Result, ToolError
from .context import TurnContext

REFERENCE_TOOL = "read_reference"


def escalate_to_human(reason: str) -> Result:
    """Call in a human agent, when the customer asks for one or no policy covers their problem."""
    return Result(prompts.ESCALATED, (Escalated(reason),))


def recall(turn: TurnContext, words: str) -> str:
    """Search the signed-in customer's earlier chats for any of some words."""
    session = turn.caller.recorder.session
    account = turn.state.account
    assert account is not None
    matches = recall_passages(session, turn.store.name, account.customer, words, RECALLED)
    return "\n".join([RECALLED, *(f"- {passage}" for passage in matches or ["nothing matches"])])


def read_reference(turn: TurnContext, policy: str, file: str = "") -> str:
    """Read one of the reference files that come with a policy or, with no file, list them."""
    found = turn.store.policies_by_name.get(policy.strip().lower().replace("-", "_"))
    if not (found and found.references):
        names = [policy.name for policy in turn.store.policies if policy.references]
        raise ToolError(f"The policies that have reference files are: {', '.join(names)}.")
    wanted = "/" + file.strip().lower().removeprefix("./")
    for reference in found.references:
        if f"/{reference.name.lower()}".endswith(wanted):
            return reference.text
    listing = f"The reference files of {found.name} are: {', '.join(reference.name for reference in found.references)}."
    if file.strip():
        raise ToolError(f"There is no such file. {listing}")
    return listing
