"""A loopback bot that takes and returns any JSON."""

import json
import threading
from http.server import ThreadingHTTPServer

from .server import JSON, Handler, Step


def responds(value, **options):
    return Step(raw=json.dumps(value), headers=JSON | options.pop("headers", {}), **options)


class Bot(ThreadingHTTPServer):
    """It plays its `steps`, and then gives its `usual` response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), BotHandler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/support"
        self.steps, self.bodies, self.headers, self.paths = [], [], [], []
        self.usual = responds({"text": "The shipping fee is $28.40."})
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client may hang up."""


class BotHandler(Handler):
    def do_POST(self):  # noqa: N802
        bot = self.server
        bot.paths.append(self.path)
        bot.bodies.append(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null"))
        bot.headers.append(self.headers)
        self.play(bot.steps.pop(0) if bot.steps else bot.usual, {})

    def do_GET(self):  # noqa: N802
        self.do_POST()
