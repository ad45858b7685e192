"""A real model on this computer: llama.cpp in a child process that cannot outlive Kestrel."""

import asyncio
import json
import secrets
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncGenerator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO

from ....transcripts.requests import Request
from ....transcripts.values import FREE, Price
from ..openai.server import Server
from ..profiles import NO_THINKING, Profile, Settings
from ..protocol import Delta, Done, Model, ModelError, Progress

DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
CONTEXT = 16384
MISSING = "The local model needs an extra that is not installed: in Kestrel's folder, run `pip install '.[local]'`."


def locate(name: str) -> str:
    """A file's absolute path, so that a session finds it again from any folder, or else a path on the hub."""
    with suppress(OSError, RuntimeError):
        for path in (Path(name).expanduser(), Path("/", name)):
            if path.is_file():
                return str(path.resolve())
    return name


class Local(Model):
    takes_seed = True

    def __init__(self, where: str, settings: Settings) -> None:
        self.where, self.settings = where or DEFAULT, settings
        self.name = self.origin = f"local/{PurePath(self.where).name}"
        self.max_tokens, self.retries = settings.max_tokens, settings.retries
        self.parallel, self.gate = settings.parallel, asyncio.Semaphore(settings.parallel)
        self.starting = asyncio.Lock()
        self.child: Process | None = None
        self.server: Server | None = None
        self.start_up: Progress | None = None

    @property
    def progress(self) -> Progress | None:
        return self.server.progress if self.server else self.start_up

    async def prepare(self) -> None:
        async with self.starting:
            if self.server is None or self.child is None or self.child.returncode is not None:
                await self.close()
                try:
                    self.server = await self.start()
                finally:
                    self.start_up = None
                    if self.server is None:
                        await self.close()
            await self.server.prepare()
            self.context, self.takes_tools = self.server.context, self.server.takes_tools
            self.dialect, self.refused = self.server.dialect, self.server.refused

    async def start(self) -> Server:
        if not (find_spec("xllamacpp") and find_spec("huggingface_hub")):
            raise ModelError("local", MISSING)
        self.start_up = Progress(f"Looking for {PurePath(self.where).name}")
        key, context = secrets.token_urlsafe(24), self.settings.context or CONTEXT
        with TemporaryFile() as log:
            # Its own session keeps ctrl+c for us. The key goes by the pipe, where `ps` cannot see it.
            script = Path(__file__).with_name("llama.py")
            self.child = child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", script, stdin=PIPE, stdout=PIPE, stderr=log, start_new_session=True
            )
            assert child.stdin is not None
            orders = {"where": self.where, "key": key, "context": context, "slots": self.settings.parallel}
            child.stdin.write(json.dumps(orders).encode() + b"\n")
            address = await self.listen(child, log)
        own = {"context": None, "base_url": f"{address}/v1", "model": "local", "extra_body": NO_THINKING}
        return Server(Profile.model_validate(self.settings.model_dump() | own), key=key)

    async def listen(self, child: Process, log: IO[bytes]) -> str:
        assert child.stdout is not None
        async for line in child.stdout:
            match json.loads(line) if line.startswith(b"{") else None:
                case {"address": str(address)}:
                    return address
                case {"error": str(text)}:
                    raise ModelError("local", text)
                case {"progress": [text, done, total]}:
                    self.start_up = Progress(text, done, total)
        log.seek(0)
        errors = [line for line in log.read().decode(errors="replace").splitlines() if "error" in line.lower()]
        cause = errors[0].rpartition(": ")[2].replace(self.where, "the file")[:200] if errors else "it gave no reason"
        cure = "delete the file (a download is in Hugging Face's cache) and fetch it again"
        raise ModelError("local", f"llama.cpp could not load the model ({cause}): {cure}.")

    def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        if self.server is None:
            raise ModelError("broken", "The local model has stopped: retry to start it again.")
        return self.server.stream(request)

    def price(self, input_tokens: int) -> Price:
        return FREE

    async def close(self) -> None:
        child, server, self.child, self.server = self.child, self.server, None, None
        if child and child.stdin:
            child.stdin.close()  # It tidies up and ends.
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), 2)
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()
        if server:
            await server.close()
