"""A loopback Chat Completions server, as strict about requests as the strictest provider."""

import json
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kestrel.agents.engine.planning import GREETING_OR_REQUEST
from kestrel.agents.models.offline import NO_STORE
from kestrel.agents.models.offline.replies import reply
from kestrel.agents.models.offline.view import RequestView
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.requests import Message, Part, Request, ToolCall, ToolSpec

from .reading import schema_of, text_of

JSON = {"Content-Type": "application/json"}
# Words from the reader's system prompts.
REPLY_READER = "You read a support agent's reply"
FACTS_READER = "You read a customer's chat"


@dataclass
class Step:
    """One scripted response, for the first request whose system prompt contains `to`.

    Its `chunks` are sent one by one, and may never end.
    """

    text: str = ""
    calls: list = field(default_factory=list)
    to: str = ""
    finish: str | None = "stop"
    usage: bool = True
    status: int = 200
    raw: str | None = None
    headers: dict = field(default_factory=dict)
    hold: threading.Event | threading.Barrier | None = None
    pings: bool = False
    chunks: Iterable | None = None


def says(text, **options):
    return Step(text, **options)


def calls(*uses, text="", **options):
    """Each use is a tool's name and its arguments, as a dict or as the raw text."""
    return Step(text, list(uses), **options)


def plans(*uses, **fields):
    """A step of schema mode. Each use is a tool's name and its arguments."""
    listed = [{"tool": name, "arguments": arguments} for name, arguments in uses]
    return Step(json.dumps({"kind": "question or request", "needs": "action"} | fields | {"calls": listed}))


def reads(quotation, answer=None, manner="states the answer", agrees=None):
    """The reader's reading of a reply: its answer or, for free text, whether it agrees with the reference."""
    value = {"answer": answer} if agrees is None else {"comparison": "agrees" if agrees else "disagrees"}
    return Step(json.dumps({"quotation": quotation, **value, "the_reply": manner}), to=REPLY_READER)


def finds_fee(*claims):
    """The reader's two steps for a question about a fee. Each claim is a quotation, a fact's name and its value."""
    blank = {"quotation": "", "value": ""}
    facts = dict.fromkeys(kestrel_supply().calculator.functions["shipping_fee"].accepts, blank)
    facts |= {name: {"quotation": quotation, "value": value} for quotation, name, value in claims}
    return Step(json.dumps({"asks_for": "shipping fee"}), to=FACTS_READER), Step(json.dumps(facts), to=FACTS_READER)


def fails(status, message="", **options):
    return Step(status=status, raw=json.dumps({"error": {"message": message}}), **options)


def streams(*chunks, **options):
    return Step(raw="".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n", **options)


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def transfer(agent):
    return ("transfer_to", {"agent": agent})


def load(name):
    return ("load_skill", {"name": name})


def check(body):
    """Fail on anything that some real server refuses or mishandles."""
    messages, tools = body["messages"], [tool["function"] for tool in body.get("tools", [])]
    roles = [message["role"] for message in messages]
    assert roles[0] == "system", "the system message comes first"
    assert roles.count("system") == 1, "one system message"
    assert roles[1] == "user", "the conversation opens with a user message"
    assert roles[-1] in ("user", "tool"), "the request ends on a user or tool message"
    assert body.get("tools") != [], "no empty list of tools"
    for tool in tools:
        assert re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), "a valid tool name"
        assert tool["parameters"]["type"] == "object", "parameters are an object"
        assert "properties" in tool["parameters"], "parameters have properties"
    seen, waiting = set(), []
    for before, message in zip(roles, messages[1:], strict=False):
        role = message["role"]
        assert (before, role) not in (("assistant", "assistant"), ("tool", "user")), f"no {role} after {before}"
        assert "name" not in message, "no name field"
        assert (message["content"] or "").strip() or message.get("tool_calls"), "no empty message"
        if role == "tool":
            assert message["tool_call_id"] in waiting, "a result answers an open call"
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting, "every call has its result"
        for call in message.get("tool_calls", []):
            assert re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]), "ids are nine letters and digits"
            assert call["id"] not in seen, "ids are unique"
            assert call["function"]["name"] in [tool["name"] for tool in tools], "only offered tools appear as calls"
            assert isinstance(json.loads(call["function"]["arguments"]), dict), "arguments are a JSON object"
            seen.add(call["id"])
            waiting.append(call["id"])
    assert not waiting, "every call has its result"


def by_rule(body, store=None):
    """What the offline model makes of a request, given nothing but its wire form."""
    system, *rest = body["messages"]
    messages = tuple(
        Message(
            message["role"],
            message["content"] or "",
            tool_calls=tuple(ToolCall(call["id"], **call["function"]) for call in message.get("tool_calls", [])),
            tool_call_id=message.get("tool_call_id"),
        )
        for message in rest
    )
    tools = tuple(ToolSpec(**tool["function"]) for tool in body.get("tools", []))
    is_supply = "support at Kestrel Supply." in system["content"]
    request = Request((Part("instructions", system["content"]),), tools, messages, 0)
    text, uses = reply(RequestView(request, store or (kestrel_supply() if is_supply else NO_STORE)))
    return Step(text, [(use.name, use.arguments) for use in uses])


def by_schema(body):
    """Answer as a server that enforces schemas might. An agent that has nothing yet makes its first call."""
    schema = schema_of(body)
    if schema is None:
        return says("Fine.")
    usual = re.findall(r"The usual choice is (\w+)", text_of(body))
    if "calls" not in schema["properties"]:
        return says(json.dumps({"name": usual[-1]} if usual else example_of(schema)))
    return says(json.dumps(example_of(schema))) if GREETING_OR_REQUEST in text_of(body) else plans()


def example_of(schema):
    """A value of a schema, made by taking the first of every choice."""
    match schema:
        case {"enum": [first, *_]}:
            return first
        case {"anyOf": [first, *_]}:
            return example_of(first)
        case {"items": items}:
            return [example_of(items)]
        case {"properties": properties}:
            return {name: example_of(part) for name, part in properties.items()}
    return "Please help."


class Server(ThreadingHTTPServer):
    """It plays its script, and answers by rule once the script has nothing for a request."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.steps, self.requests, self.headers, self.counts, self.faults = [], [], [], [], []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.improvise = by_rule
        self.pages = {"/v1/models": {"data": [{"id": "test-model"}]}}
        self.asked, self.at_once, self.most_at_once = [], 0, 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def script(self, *steps):
        self.steps += steps

    def stalls(self, text="", **options):
        """A step that sends its text and then nothing more."""
        return Step(text, hold=self.closing, **options)

    def sent_to(self, words):
        return [body for body in self.requests if words in body["messages"][0]["content"]]

    def next_step(self, body):
        if "input" in body:
            return self.steps.pop(0)
        try:
            check(body)
        except (AssertionError, ValueError) as fault:
            self.faults.append((fault, body))
            return fails(400, str(fault))
        for index, step in enumerate(self.steps):
            if step.to in body["messages"][0]["content"]:
                return self.steps.pop(index)
        return self.improvise(body)

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that hangs up is what many tests are about."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """A page is some JSON, or a list of steps to play in turn."""
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, [fails(404)])
        if isinstance(page, list):
            page = page.pop(0) if page[1:] else page[0]
        self.play(page if isinstance(page, Step) else Step(raw=json.dumps(page), headers=JSON), {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.headers["Content-Type"] == "application/json"
        if not self.path.startswith("/v1/"):
            self.do_GET()
            return
        with self.server.lock:
            self.server.requests.append(body)
            self.server.headers.append(self.headers)
            self.server.at_once += 1
            self.server.most_at_once = max(self.server.most_at_once, self.server.at_once)
            step = self.server.next_step(body)
        self.play(step, body)

    def play(self, step, body):
        self.send_response(step.status)
        kind = "text/event-stream" if step.status == 200 else "application/json"
        for name, value in ({"Content-Type": kind} | step.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if step.chunks:
            for data in step.chunks:
                self.send(data)
        elif step.raw is None:
            self.stream(step, body)
        else:
            self.wfile.write(step.raw.encode())
            if step.hold:
                step.hold.wait(30)

    def stream(self, step, body):
        for piece in re.findall(r".{1,40}", step.text, re.DOTALL):
            self.send(chunk(content=piece))
        for index, (name, arguments) in enumerate(step.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            opening = {"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": text[:3]}}
            self.send(chunk(tool_calls=[opening]))
            self.send(chunk(tool_calls=[{"index": index, "function": {"arguments": text[3:]}}]))
        while step.pings and not step.hold.wait(0.005):
            self.wfile.write(b": still here\n\n")
        if step.hold:
            step.hold.wait(30)
        with self.server.lock:
            self.server.at_once -= 1
        if step.finish is None or self.server.closing.is_set():
            return
        self.send(chunk(step.finish))
        if step.usage and body["stream_options"]["include_usage"]:
            counts = (len(json.dumps(body)) // 4, 7 + len(step.text))
            self.server.counts.append(counts)
            self.send({"choices": [], "usage": {"prompt_tokens": counts[0], "completion_tokens": counts[1]}})
        self.wfile.write(b"data: [DONE]\n\n")

    def send(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *arguments):
        pass
