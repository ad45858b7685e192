"""Write a session as one page that needs nothing else: no script, no font, no request."""

import json
from collections.abc import Iterator
from html import escape
from pathlib import Path

from ..display import text
from ..display.steps import describe_step, spans
from ..events import Briefed
from ..grading.diagnosis import diagnose
from ..grading.verdict import judge
from ..state import State
from ..storage.request_archive import RequestArchive
from ..turns import Call, TurnRecord
from .transcript import Transcript

HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
INLINE = ("a", "b", "span")


class Html(str):
    """Markup that has been built here. Any other string is escaped on its way into a tag."""


def tag(name: str, *children: str, **attributes: str) -> Html:
    attrs = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(child if isinstance(child, Html) else escape(text.safe(child)) for child in children)
    return Html(f"<{name}{attrs}>{inner}</{name}>" + ("" if name in INLINE else "\n"))


def folded(summary: str, *children: str, **attributes: str) -> Html:
    return tag("details", tag("summary", summary), *children, **attributes)


def write(transcript: Transcript) -> str:
    style = Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    turns = (tag("section", *turn_parts(state, turn, transcript.archive)) for state, turn in transcript.ends)
    briefs = map(brief, transcript.archive.briefs.values())
    since = (tag("p", change, class_="change") for change in transcript.state.changes)
    heading = (tag("p", "Kestrel transcript", class_="brand"), tag("h1", transcript.title))
    body = tag("body", *heading, *turns, *since, tag("section", tag("h2", "System prompts and tools"), *briefs))
    return f"{HEAD}\n{tag('title', transcript.title)}{tag('style', style)}</head>\n{body}</html>\n"


def turn_parts(state: State, turn: TurnRecord, archive: RequestArchive) -> Iterator[Html]:
    yield from (tag("p", change, class_="change") for change in turn.changes)
    yield tag("h2", f"Turn {turn.number} · {turn.architecture} · {text.model_label(state)}")
    if turn.message:
        yield tag("div", tag("b", "Customer"), tag("p", turn.message, class_="verbatim"), class_="customer")
    work = {act.seq: folded(describe_step(act, turn), tag("pre", act.detail), class_="call") for act in turn.code_steps}
    for number, (call, span) in enumerate(zip(turn.calls.values(), spans(turn, 0), strict=True), 1):
        work[call.id] = folded(call_line(number, call, turn, span), *call_parts(call, archive), class_="call")
    yield from (work[seq] for seq in sorted(work))
    if turn.reply:
        speaker = tag("b", text.agent_name(turn.speaker).capitalize())
        yield tag("div", speaker, Html(as_html(turn.reply)), class_="reply")
    if turn.human_reply:
        yield tag("div", tag("b", "Human agent"), tag("p", turn.human_reply, class_="verbatim"), class_="reply")
    if stopped := text.why_stopped(turn):
        yield tag("p", stopped, class_="note wrong")
    findings = [tag("li", str(finding)) for finding in diagnose(turn)]
    if (verdict := judge(turn)) and turn.expected:
        working = folded("The working", tag("ol", *(tag("li", step.text) for step in turn.expected.steps)))
        passages = folded("The policy passages", *(Html(as_html(one)) for one in turn.expected.passages.values()))
        yield tag("div", tag("b", str(verdict)), tag("ul", *findings), working, passages, class_=f"note {verdict.mark}")
    elif verdict:
        yield tag("div", tag("b", str(verdict)), tag("ul", *findings), class_=f"note {verdict.mark}")
    elif findings:
        yield tag("ul", *findings, class_="note wrong")
    yield tag("p", text.describe_cost(turn), class_="cost")


def call_line(number: int, call: Call, turn: TurnRecord, span: tuple[float, float]) -> Html:
    bar = tag("span", style=f"margin-left: {span[0]:.1%}; width: {span[1] - span[0]:.1%}")
    name, tokens = tag("span", f"{number}. {describe_step(call, turn)}"), tag("span", text.total_tokens(call.usage))
    return Html(name + tag("span", bar, class_="track") + tokens)


def call_parts(call: Call, archive: RequestArchive) -> Iterator[Html]:
    recipe = call.began.request
    yield tag("p", f"Policies in view: {', '.join(call.began.policies) or 'none'}. ", *quotations(call))
    earlier = f", then {text.count(recipe.kept, 'message')} shown above" if recipe.kept else ""
    yield tag("p", "Sent ", tag("a", f"prompt {recipe.brief}", href=f"#prompt-{recipe.brief}"), f"{earlier}, then:")
    for message in archive.added(recipe):
        uses = "".join(f"\n{use.name}({use.arguments})" for use in message.tool_calls)
        yield tag("pre", tag("b", message.role), f"\n{message.content}".rstrip() + uses)
    yield tag("p", "It wrote:")
    uses = "".join(f"\n{use.name}({use.arguments})" for use in call.written_calls)
    yield tag("pre", (f"(thinking) {call.thinking}\n\n" if call.thinking else "") + (call.text + uses).strip())


def as_html(source: str) -> str:
    from ..display import markdown  # Its parser is slow to import, and most runs of Kestrel export nothing.

    return markdown.as_html(source)


def quotations(call: Call) -> list[str]:
    return [f"Quoted: {', '.join(call.began.sections)}."] if call.began.sections else []


def brief(briefed: Briefed) -> Html:
    prompt = tag("pre", "\n\n".join(part.text for part in briefed.system), id=f"prompt-{briefed.seq}")
    tools = (tag("pre", json.dumps(vars(tool), indent=2, ensure_ascii=False)) for tool in briefed.tools)
    return folded(f"Prompt {briefed.seq}: {text.agent_name(briefed.agent or 'assistant')}", prompt, *tools)
