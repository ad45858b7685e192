"""Rewrite every text in a transcript, however it is nested, escaped or streamed, and leave the transcript valid."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Literal, get_args, get_origin

from ...frozen import Frozen, replace
from ..events import CallBegan, Event, Streamed
from .request_archive import quotable_text

JSON_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
JSON_TOKEN = re.compile(rf"(?P<string>{JSON_STRING})(?P<colon>\s*+:)?|(?P<number>-?\d[\d.eE+-]*+)|}}")
# A string of JSON that is quoted in prose, or of JSON that was cut short.
EMBEDDED_JSON_STRING = re.compile(rf"(?:(?<=[:,\[{{])|(?<=[:,] )){JSON_STRING}")
MAX_JSON_DEPTH = 8  # How many times JSON may have been put in a string of other JSON.
MIN_NUMBER = 100_000  # A smaller number is too short to be a key, a phone number or a card number.


class Rewriter:
    """Applies `text`, which a subclass supplies, to all the texts in a value. What does not change is not copied."""

    def text(self, text: str, label: str) -> str:
        """Return a plain text rewritten. `label` is the name of the field or the JSON key that holds it."""
        raise NotImplementedError

    def events(self, events: Sequence[Event]) -> list[Event]:
        """Return a session's events rewritten. A response is rewritten whole, and then cut into its chunks again."""
        chunks_by_call = defaultdict(list)
        for event in events:
            if isinstance(event, Streamed):
                chunks_by_call[event.parent].append(event)
        chunks = {chunk.seq: chunk for call in chunks_by_call.values() for chunk in self.chunks(call)}
        rewritten = [chunks[event.seq] if isinstance(event, Streamed) else self.record(event) for event in events]
        return list(with_short_quotations_inline(events, rewritten))

    def chunks(self, chunks: list[Streamed]) -> Iterator[Streamed]:
        texts = self.pieces([chunk.text for chunk in chunks])
        thoughts = self.pieces([chunk.thinking for chunk in chunks])
        for chunk, text, thinking in zip(chunks, texts, thoughts, strict=True):
            rewritten = (text, thinking, self.value(chunk.agent, "agent"))
            is_same = rewritten == (chunk.text, chunk.thinking, chunk.agent)
            yield chunk if is_same else replace(chunk, text=text, thinking=thinking, agent=rewritten[2])

    def pieces(self, pieces: list[str]) -> list[str]:
        """Rewrite the text that some pieces make up, and cut the result at the same offsets."""
        whole = self.string("".join(pieces), "text")
        cuts = [0, *accumulate(map(len, pieces[:-1])), len(whole)]
        return [whole[start:end] for start, end in pairwise(cuts)]

    def record(self, record: Any) -> Any:
        """Return a dataclass with the texts in its fields rewritten."""
        changes = {}
        for name in open_fields(record.__class__):
            old = getattr(record, name)
            if not old or isinstance(old, int | float):
                continue
            new = self.value(old, name)
            if new is not old:
                # A server signs what it wants echoed, and would refuse an edited copy.
                changes[name] = {} if name == "echo" else new
        return replace(record, **changes) if changes else record

    def value(self, value: Any, label: str = "") -> Any:
        """Return any value rewritten. A number that changes becomes a string."""
        if isinstance(value, str):
            text = self.string(value, label)
            return value if text == value else text
        if isinstance(value, tuple | list):
            items = [self.value(item, label) for item in value]
            return value if are_identical(items, value) else type(value)(items)
        if is_dataclass(value):
            return self.record(value)
        if isinstance(value, Mapping):
            keys = [self.value(key) if isinstance(key, str) else key for key in value]
            items = [self.value(item, str(key)) for key, item in value.items()]
            is_same = are_identical(keys, value) and are_identical(items, value.values())
            return value if is_same else dict(zip(keys, items, strict=True))
        if isinstance(value, int | float) and value >= MIN_NUMBER:
            digits = str(value).removesuffix(".0")
            text = self.text(digits, label)
            return value if text == digits else text
        return value

    def string(self, text: str, label: str = "", depth: int = 0) -> str:
        """Return a string rewritten. If it is JSON it stays valid, and keeps its layout."""
        if depth < MAX_JSON_DEPTH and is_json(text):
            return self.json_text(text, label, depth)
        if depth < MAX_JSON_DEPTH and "\\" in text:
            text = EMBEDDED_JSON_STRING.sub(
                lambda found: self.json_string(found[0], label, depth) if "\\" in found[0] else found[0], text
            )
        return self.text(text, label) if text else text

    def json_text(self, text: str, label: str, depth: int) -> str:
        """Rewrite each string and each number of valid JSON, labelled with the latest key."""

        def rewrite(token: re.Match[str]) -> str:
            nonlocal label
            if token["number"]:
                number = self.value(json.loads(token[0]), label)
                return json.dumps(number) if isinstance(number, str) else token[0]
            if token["colon"]:
                label = token["string"][1:-1]
                return self.json_string(token["string"], "", depth) + token["colon"]
            if token["string"]:
                return self.json_string(token[0], label, depth)
            label = ""  # An object has ended.
            return token[0]

        return JSON_TOKEN.sub(rewrite, text)

    def json_string(self, literal: str, label: str, depth: int) -> str:
        """Rewrite a JSON string, given with its quotes and its escapes."""
        try:
            text = json.loads(literal) if "\\" in literal else literal[1:-1]
        except ValueError:
            return literal
        rewritten = self.string(text, label, depth + 1)
        return literal if rewritten == text else json.dumps(rewritten, ensure_ascii=literal.isascii())


class Substitution(Rewriter, Frozen):
    """Rewrites each text with a function."""

    function: Callable[[str], str]

    def text(self, text: str, label: str) -> str:
        return self.function(text)


@cache
def open_fields(record_type: Any) -> tuple[str, ...]:
    """Return the names of a dataclass's fields, without those that take one of a fixed set of words."""
    return tuple(
        field.name
        for field in fields(record_type)
        if not any(get_origin(option) is Literal for option in (field.type, *get_args(field.type)))
    )


def are_identical(first: Iterable[object], second: Iterable[object]) -> bool:
    return all(one is other for one, other in zip(first, second, strict=True))


def is_json(text: str) -> bool:
    """Return whether a text is a JSON object or array."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def with_short_quotations_inline(originals: Sequence[Event], rewritten: Sequence[Event]) -> Iterator[Event]:
    """Yield the rewritten events. A text that has become too short for a request to refer to is copied into it."""
    short_texts: dict[int, str] = {}
    for original, event in zip(originals, rewritten, strict=True):
        if event is not original and quotable_text(original) and not quotable_text(event):
            short_texts[event.seq] = quotable_text(event, min_length=0)
        if isinstance(event, CallBegan) and not short_texts.keys().isdisjoint(event.request.quoting.values()):
            yield with_texts_inline(event, short_texts)
        else:
            yield event


def with_texts_inline(call: CallBegan, text_by_seq: Mapping[int, str]) -> CallBegan:
    recipe = call.request
    texts = {index: text_by_seq[seq] for index, seq in recipe.quoting.items() if seq in text_by_seq}
    added = (replace(message, content=texts.get(index, message.content)) for index, message in enumerate(recipe.added))
    quoting = {index: seq for index, seq in recipe.quoting.items() if index not in texts}
    return replace(call, request=replace(recipe, added=tuple(added), quoting=quoting))
