"""Run a program in a pseudo-terminal, and time what it draws."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager


class Terminal:
    def __init__(self, descriptor):
        self.descriptor = descriptor

    def read(self, seconds):
        ready, _, _ = select.select([self.descriptor], [], [], seconds)
        return os.read(self.descriptor, 1 << 20) if ready else b""

    def until(self, text, typing=""):
        """Seconds from typing something until a text is drawn."""
        start, drawn = time.perf_counter(), b""
        os.write(self.descriptor, typing.encode())
        while text.encode() not in drawn:
            assert time.perf_counter() < start + 60, f"{text!r} was never drawn"
            drawn = drawn[-100:] + self.read(1)
        return time.perf_counter() - start

    def watch(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.read(left)


@contextmanager
def running(*command):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    try:
        yield Terminal(ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
