"""A language model on this computer, served by llama.cpp in a child process that cannot outlive Kestrel."""

import asyncio
import json
import re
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
from ...extras import install_advice
from ..openai.server import Server
from ..profiles import NO_THINKING, Profile, Settings
from ..protocol import Delta, Done, Model, ModelError, Progress

DEFAULT_MODEL = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
DEFAULT_CONTEXT_TOKENS = 16384
SHUTDOWN_SECONDS = 2
EXTRA_NOT_INSTALLED = "The local model needs an extra that is not installed: {}."


class Local(Model):
    """A GGUF model that runs in a child process (`llama.py`), and is called like any other server.

    `location` is the path of a file, or OWNER/REPO/FILE on Hugging Face.
    """

    takes_seed = True

    def __init__(self, location: str, settings: Settings) -> None:
        self.location = location or DEFAULT_MODEL
        self.settings = settings
        self.name = f"local/{PurePath(self.location).name}"
        self.origin = self.name
        self.max_tokens = settings.max_tokens
        self.retries = settings.retries
        self.parallel = settings.parallel
        self.concurrency_limit = asyncio.Semaphore(settings.parallel)
        self.prepare_lock = asyncio.Lock()
        self.child: Process | None = None
        self.server: Server | None = None
        self.startup_progress: Progress | None = None

    @property
    def progress(self) -> Progress | None:
        return self.server.progress if self.server else self.startup_progress

    async def prepare(self) -> None:
        """Start the child process unless it is running, and copy what its server reports about the model."""
        async with self.prepare_lock:
            if self.server is None or self.child is None or self.child.returncode is not None:
                await self.close()
                try:
                    self.server = await self.start_server()
                finally:
                    self.startup_progress = None
                    if self.server is None:  # The start failed or was cancelled, and may have left a child running.
                        await self.close()
            await self.server.prepare()
            self.context = self.server.context
            self.takes_tools = self.server.takes_tools
            self.dialect = self.server.dialect
            self.refused_parameters = self.server.refused_parameters

    async def start_server(self) -> Server:
        """Start the child process, wait until it has loaded the model, and return the server that it runs."""
        if not (find_spec("xllamacpp") and find_spec("huggingface_hub")):
            raise ModelError("local", EXTRA_NOT_INSTALLED.format(install_advice("local")))
        self.startup_progress = Progress(f"Looking for {PurePath(self.location).name}")
        key = secrets.token_urlsafe(24)
        options = {
            "location": self.location,
            "key": key,
            "context": self.settings.context or DEFAULT_CONTEXT_TOKENS,
            "slots": self.settings.parallel,
        }
        script = Path(__file__).with_name("llama.py")
        with TemporaryFile() as log:
            # In a session of its own, the child does not receive the ctrl+c that is meant for Kestrel.
            self.child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", script, stdin=PIPE, stdout=PIPE, stderr=log, start_new_session=True
            )
            assert self.child.stdin is not None
            # The options go through the pipe because `ps` would show the key in a command line.
            self.child.stdin.write(json.dumps(options).encode() + b"\n")
            address = await self.wait_for_address(self.child, log)
        overrides = {"context": None, "base_url": f"{address}/v1", "model": "local", "extra_body": NO_THINKING}
        profile = Profile.model_validate(self.settings.model_dump() | overrides)
        return Server(profile, key=key)

    async def wait_for_address(self, child: Process, log: IO[bytes]) -> str:
        """Follow the child's reports until it gives its address. Raise ModelError if it fails or exits first."""
        assert child.stdout is not None
        async for line in child.stdout:
            if not line.startswith(b"{"):
                continue
            match json.loads(line):
                case {"address": str(address)}:
                    return address
                case {"error": str(text)}:
                    raise ModelError("local", text)
                case {"progress": [text, done, total]}:
                    self.startup_progress = Progress(text, done, total)
        advice = "delete the file (a download is in Hugging Face's cache) and fetch it again"
        raise ModelError("local", f"llama.cpp could not load the model ({self.first_error_in(log)}): {advice}.")

    def first_error_in(self, log: IO[bytes]) -> str:
        """Return the first error in llama.cpp's log, shortened and without the model's path."""
        log.seek(0)
        for line in log.read().decode(errors="replace").splitlines():
            if "error" in line.lower():
                reason = line.rpartition(": ")[2]
                any_path = r"(?:[A-Za-z]:)?[/\\].*" + re.escape(PurePath(self.location).name)
                return re.sub(any_path, "the file", reason)[:200]
        return "it gave no reason"

    def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        if self.server is None:
            raise ModelError("broken", "The local model has stopped: retry to start it again.")
        return self.server.stream(request)

    def price(self, input_tokens: int) -> Price:
        return FREE

    async def close(self) -> None:
        # Both are cleared before the first await, so that no other task uses a server that is shutting down.
        child = self.child
        server = self.server
        self.child = None
        self.server = None
        if child and child.stdin:
            child.stdin.close()  # This tells the child to clean up and exit.
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), SHUTDOWN_SECONDS)
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()
        if server:
            await server.close()
