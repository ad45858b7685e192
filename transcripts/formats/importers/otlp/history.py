"""Tell what is new in each request, since a request repeats the conversation so far: whole, trimmed or reworded."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from .....frozen import replace
from ....requests import Message
from ..conversation import AgentMessage
from .calls import TracedCall
from .messages import TracedMessage

Mark = tuple[str, str]


def marks_of(message: Message) -> list[Mark]:
    """Return what a message is known by when it is repeated. A tool's result has the mark of its call.

    An application may send a response back in pieces, so its tool calls and its text each have a mark.
    """
    if message.role == "tool":
        return [("tool call", message.tool_call_id or "")]
    tool_calls = [("tool call", tool_call.id or tool_call.name) for tool_call in message.tool_calls]
    return [*tool_calls, (message.role, message.content.strip())] if message.content or not tool_calls else tool_calls


def as_message(response: AgentMessage) -> Message:
    return Message("assistant", response.text, tool_calls=response.tool_calls)


def request_of(call: TracedCall) -> tuple[Message, ...]:
    return call.response.request or ()


def marks_in_response(call: TracedCall) -> set[Mark]:
    return {mark for mark in marks_of(as_message(call.response)) if mark[1]}


def marks_in_history(call: TracedCall) -> set[Mark]:
    """Return the marks of the agents' messages and the tools' results in a call's request."""
    return {mark for sent in request_of(call) if sent.role != "user" for mark in marks_of(sent)}


def digest(messages: Iterable[Message]) -> str:
    """Return a digest of some messages, which is the same when a later request repeats them."""
    marks = sorted(mark for message in messages for mark in marks_of(message) if mark[1])
    return hashlib.blake2b(repr(marks).encode()).hexdigest()


def history_length(request: Sequence[Message]) -> int:
    """Return how many messages there are up to and including the last from an agent."""
    return next((index for index in range(len(request), 0, -1) if request[index - 1].role == "assistant"), 0)


def history_of(request: Sequence[Message]) -> Sequence[Message]:
    return request[: history_length(request)]


def restore_responses(calls: list[TracedCall]) -> None:
    """Complete each response whose span lacks its text or its tool calls, from the next request that repeats it."""
    latest_by_request: dict[str, TracedCall] = {}
    for call in calls:
        history = history_of(request_of(call))
        earlier = latest_by_request.pop(digest(history[:-1]), None) if history else None
        if earlier and not earlier.response.tool_calls and (history[-1].tool_calls or not earlier.response.text):
            earlier.response = replace(earlier.response, text=history[-1].content, tool_calls=history[-1].tool_calls)
        if call.has_content and call.response.finish != "error":
            latest_by_request[digest(request_of(call))] = call


def is_reply(response: AgentMessage) -> bool:
    return response.finish != "error" and not response.tool_calls


class History:
    """The dialogue so far, to which each customer-facing call adds what is new in its request, and its response."""

    def __init__(self) -> None:
        self.known: Counter[Mark] = Counter()
        self.answered_requests: set[str] = set()
        self.latest: TracedCall | None = None
        self.questions: Counter[str] = Counter()  # What the customer has said since the reply before `latest`.

    def add(self, call: TracedCall) -> list[TracedMessage]:
        """Add a call, and return the new messages of its request, apart from the tool results at its end."""
        request = request_of(call)
        history = history_of(request)
        start = self.known_length(history)
        if start < len(history) or self.is_answered_for(call):
            self.questions.clear()
        repeats = self.questions.copy()
        new = []
        for index, traced in enumerate(call.request[start:], start):
            message = request[index]
            if index >= len(history):
                if message.role == "tool":
                    continue
                if repeats[message.content] > 0:
                    repeats[message.content] -= 1
                    continue
                self.questions[message.content] += 1
            self.known.update(count_marks([message]))
            new.append(traced)
        for mark, count in count_marks(request).items():
            self.known[mark] = max(self.known[mark], count)
        if call.response.finish != "error":
            self.known.update(count_marks([as_message(call.response)]))
            self.answered_requests.add(digest(request))
        self.latest = call
        return new

    def is_unconnected(self, call: TracedCall) -> bool:
        """Return whether a call is sent nothing of the one before it in its trace, as in a batch of separate chats."""
        latest = self.latest
        if latest is None or latest.span.trace_id != call.span.trace_id:
            return False
        request = request_of(call)
        history = history_of(request)
        if latest.response.finish == "error":
            return not all(sent in request for sent in request_of(latest)[-1:])
        is_reworded = bool(history) and digest(history[:-1]) == digest(request_of(latest))
        return not is_reworded and marks_in_response(latest).isdisjoint(marks_in_history(call))

    def known_length(self, history: Sequence[Message]) -> int:
        """Return how many messages at the start of a request's history are in the dialogue already."""
        if digest(history[:-1]) in self.answered_requests:
            return len(history)  # It ends with the response to that request, however the application has reworded it.
        length = 0
        seen: Counter[Mark] = Counter()
        for number, message in enumerate(history, 1):
            if message.role != "tool":
                marks = marks_of(message)
                seen.update(marks)
                if seen[marks[0]] <= self.known[marks[0]]:
                    length = number
        return length

    def is_answered_for(self, call: TracedCall) -> bool:
        """Return whether the customer's latest messages were answered before a call, so that the same words are new.

        They were not if another agent of the same trace has answered them, and this one is not shown its reply.
        """
        latest = self.latest
        if latest is None or not is_reply(latest.response):
            return False
        is_colleague = latest.span.trace_id == call.span.trace_id and latest.agent_and_prompt != call.agent_and_prompt
        last_heard = history_of(request_of(call))[-1:]
        return not is_colleague or count_marks(last_heard) == count_marks([as_message(latest.response)])


def count_marks(messages: Iterable[Message]) -> Counter[Mark]:
    return Counter(mark for message in messages if message.role != "tool" for mark in marks_of(message))
