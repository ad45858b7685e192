"""A model server with no latency, in a process of its own. The model's name says how it behaves. Prints its URL."""

import itertools
import json
import random
import re
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

POLICY = (Path(__file__).parents[2] / "policies" / "supply" / "policies" / "shipping" / "SKILL.md").read_text()
WORDS = re.findall(r"[A-Za-z]{1,8}", POLICY)
STEPS = defaultdict(itertools.count)
USAGE = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
# The model `quiz` gives the replies that were posted to /quiz, by question. Getting /quiz returns what it was asked.
QUIZ = {"replies": {}, "asked": []}


def event(delta, finish=None, **more):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    chunk = {"id": "a", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": choices, **more}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def ending(finish):
    return event({}, finish, usage=USAGE) + b"data: [DONE]\n\n"


def completion(text):
    choices = [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]
    return {"id": "a", "object": "chat.completion", "created": 0, "model": "m", "choices": choices, "usage": USAGE}


def prose(chunks, opening):
    words = itertools.chain([opening], random.Random(opening).choices(WORDS, k=chunks))
    for number, word in enumerate(itertools.islice(words, chunks), 1):
        yield event({"role": "assistant", "content": word + ("\n\n" if number % 68 == 0 else " ")})


def tool_call(name, step):
    call = {"index": 0, "id": f"call_{step}", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return event({"role": "assistant", "tool_calls": [call]}) + ending("tool_calls")


def turn(body):
    """A handoff, a tool call, and an answer in 200 chunks, round and round."""
    step = next(STEPS[body["model"]])
    names = [tool["function"]["name"] for tool in body["tools"]]
    if step % 3 == 0:
        return tool_call(next(name for name in names if name.endswith(("_shipping", "_returns"))), step)
    return (
        tool_call("lookup_order", step) if step % 3 == 1 else b"".join(prose(200, f"No.{step // 3}")) + ending("stop")
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        if self.path.endswith("/quiz"):
            self.send_json(QUIZ["asked"])
        else:
            self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/quiz"):
            QUIZ.update(replies=body, asked=[])
            self.send_json({})
        elif body["model"] == "quiz":
            self.answer_quiz(body)
        elif body["model"].startswith("endless"):
            with suppress(OSError):
                self.stream(per_second=200)
        else:
            self.send(event({"content": "ANSWER: 1"}) + ending("stop") if body["model"] == "brief" else turn(body))

    def answer_quiz(self, body):
        texts = [message["content"] for message in body["messages"]]
        QUIZ["asked"].append(texts)
        reply = QUIZ["replies"][texts[-1]]
        if body.get("stream"):
            words = re.findall(r"\S+\s*", reply)
            self.send(b"".join(event({"content": word}) for word in words) + ending("stop"))
        else:
            self.send_json(completion(reply))

    def send(self, content, content_type="text/event-stream"):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def send_json(self, value):
        self.send(json.dumps(value).encode(), "application/json")

    def stream(self, per_second):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        start = time.monotonic()
        for number, chunk in enumerate(prose(8000, "Streaming")):
            time.sleep(max(start + number / per_second - time.monotonic(), 0))
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass


ThreadingHTTPServer.request_queue_size = 256
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
server.handle_error = lambda *arguments: None
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
