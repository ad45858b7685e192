"""The `compare` command, which sends one message through several variants."""

from typing import Annotated

import typer

from ...agents.api.chat import Chat
from ...agents.api.client import Varied
from ...transcripts.display.text import OWN_WORLD
from ...transcripts.grading.agreement import agreeing_groups
from ...transcripts.grading.lanes import describe_models
from .comparison_text import print_comparison, print_lanes
from .options import (
    ArchList,
    AsJson,
    BaseUrl,
    BotList,
    CaseId,
    CustomerName,
    MaxTokens,
    Message,
    ModelList,
    PromptList,
    ReaderName,
    SessionOption,
    StoreList,
    Tools,
    Trust,
    first,
)
from .output import UsageError, print_json, print_note
from .turns import exit_if_failed, read_message, run_with_progress

Full = Annotated[bool, typer.Option("--full", help="Print every lane, and not just one of each group that agrees.")]


def compare(
    message: Message = None,
    case: CaseId = None,
    session: SessionOption = None,
    arch: ArchList = None,
    model: ModelList = None,
    prompt: PromptList = None,
    store: StoreList = None,
    bot: BotList = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    trust: Trust = False,
    customer: CustomerName = None,
    full: Full = False,
    as_json: AsJson = False,
) -> None:
    """Send one message through several architectures, models, prompts or stores, and show where they part.

    Every combination runs. With --session and no message, the session's last message is sent again.
    """
    if message is None and case is None and session is None:
        raise UsageError("Give a message, --case ID or --session ID.")
    chat = Chat(
        session=session,
        customer=customer,
        model=first(model),
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
        store=first(store),
        trust=trust,
    )
    varied: Varied = {"models": model, "prompts": prompt, "stores": store, "bots": bot}
    run_with_progress(chat.workspace, chat.compare(read_message(message), arch, case=case, **varied))
    lanes = chat.comparison.summaries if chat.comparison else []
    if as_json:
        print_json([turn.as_json() for turn in chat.lane_turns])
    elif lanes:
        print_comparison(lanes)
        print_lanes([[lane] for lane in lanes] if full else agreeing_groups(lanes))
        print_note(f"\n{describe_models(lanes)} · To continue from a lane, run `kestrel --session ID`. {OWN_WORLD}")
    exit_if_failed(lane.turn for lane in lanes)
