"""Read an Inspect log in JSON. Each sample is a conversation."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from .....frozen import replace
from ....requests import Json
from ....values import Cause, Problem, adapter
from ...errors import FormatError, read_each
from ...json_values import Value
from ..conversation import AgentMessage, Conversation, LoggedMessage
from ..fields import Content, Text, as_text, parts_of, read_time
from .dialogue import DialogueBuilder
from .events import EventReader, Scope, read_usage
from .messages import ChatMessage, MessageReader

# Inspect's `value_to_float`: correct, partly correct, incorrect and no answer, and words in any letter case.
GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
TRUTH_VALUES = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
LIMITS: dict[str, Cause] = {"token": "tokens", "context": "tokens", "cost": "tokens", "time": "time", "working": "time"}
MAX_ERROR_LENGTH = 500


def recognise(log: Value) -> bool:
    return log.get("eval").has_key("task") or is_sample(log)


def is_sample(log: Value) -> bool:
    return all(map(log.has_key, ("id", "epoch", "input", "target", "messages")))


def read(log: Value) -> Iterator[Conversation | FormatError]:
    """Yield a conversation for each sample of a log in JSON, or for a sample that stands alone."""
    if not is_sample(log) and not log.get("samples").data:
        raise log.error("this Inspect log has no samples")
    yield from read_each(partial(read_sample, log.get("eval")), [log] if is_sample(log) else log["samples"].items())


def read_sample(run: Value, sample: Value) -> Conversation:
    """Return a sample as a conversation. `run` is the log's "eval", which describes what all its samples share."""
    reader = MessageReader(sample)
    try:
        messages = read_messages(sample, reader)
    except RecursionError:
        raise sample.error("the JSON is nested too deeply") from None
    scores = read_scores(sample)
    rewards = {reward_of(score.get("value")) for score in scores.values()}
    # The run's settings may hold a key or a server's address, so only its task's name is kept.
    metadata = {
        "eval": run.get("task").data,
        **{key: sample.get(key).data for key in ("epoch", "target", "choices")},
        "scores": scores,
    }
    return Conversation(
        "inspect",
        messages,
        sample,
        model=run.get("model").validate(adapter(Text)),
        task=sample.get("id").validate(adapter(Text)) or None,
        reward=rewards.pop() if len(rewards) == 1 else None,
        problem=problem_of(sample),
        metadata=sample.get("metadata").without().data | {key: value for key, value in metadata.items() if value},
    )


def read_messages(sample: Value, reader: MessageReader) -> list[LoggedMessage]:
    logged_events = (sample["transcript"] if sample.has_key("transcript") else sample).get("events")
    events = EventReader(reader)
    events.read(logged_events, Scope())
    builder = DialogueBuilder(read_dialogue(sample, reader), events.steps)
    messages = builder.build()
    if messages and not isinstance(messages[0], AgentMessage):
        first_event = next(iter(parts_of(logged_events)), logged_events)
        started_at = read_time(sample.get("started_at")) or read_time(first_event.get("timestamp"))
        messages[0] = replace(messages[0], at=started_at)
    if messages and isinstance(messages[-1], AgentMessage) and not builder.has_calls:
        # Without events, only the last call's tokens are known.
        messages[-1] = replace(messages[-1], usage=read_usage(sample.get("output").get("usage")))
    return messages


def read_dialogue(sample: Value, reader: MessageReader) -> list[ChatMessage]:
    """Return a sample's messages. If its solver did not record any, they are its input and its output."""
    messages = reader.read_all(sample.get("messages"))
    if not messages and isinstance(sample.get("input").data, list):
        messages = reader.read_all(sample["input"])
    elif not messages and sample.get("input").data:
        messages = [ChatMessage("user", Content.of(reader.resolved(sample["input"])))]
    choices = sample.get("output").get("choices")
    if choices.data and not any(message.role == "assistant" for message in messages):
        messages.append(reader.read(choices.items()[0].get("message")))
    return messages


def read_scores(sample: Value) -> dict[str, Json]:
    """Return each scorer's value, answer and explanation, by its name. The first logs had one score, with no name."""
    scores = {name: sample["scores"][name] for name in sample.get("scores").without().data}
    if sample.get("score").data:
        scores["score"] = sample["score"]
    return {
        name: {key: score[key].data for key in ("value", "answer", "explanation") if score.get(key).data is not None}
        for name, score in scores.items()
    }


def reward_of(value: Any) -> float | None:
    """Return a score as Inspect converts it, or None where Inspect would warn that it cannot."""
    text = as_text(value)
    reward = GRADES.get(text, TRUTH_VALUES.get(text.lower(), math.nan))
    with suppress(ValueError):
        reward = float(text)
    return reward if math.isfinite(reward) else None


def problem_of(sample: Value) -> Problem | None:
    """Return the error or the limit that ended a sample, if any did. A traceback has local paths, and is not kept."""
    error = sample.get("error")
    if error.data:
        message = (error["message"] if error.has_key("message") else error).validate(adapter(Text))
        return Problem("server", f"Inspect stopped the sample on an error: {message[:MAX_ERROR_LENGTH]}")
    if sample.get("limit").data:
        kind = sample["limit"].get("type").validate(adapter(Text))[:40]
        return Problem(LIMITS.get(kind, "calls"), f"Inspect stopped the sample at its {kind} limit.")
    return None
