"""When frames are drawn, on a clock that the tests control."""

from types import SimpleNamespace

import pytest
from textual.events import Key

from kestrel.tui.compat import frames
from kestrel.tui.compat.frames import FramePacer, Typing
from support.reading import until


class Simulation:
    """A pacer for a stand-in widget. `drawn_at` has the tenth of a second at which each frame was drawn."""

    def __init__(self):
        self.tenths = 0
        self.cpu_seconds = 0.0
        self.drawn_at = []
        widget = SimpleNamespace(is_attached=True, call_later=lambda callback: callback())
        self.pacer = FramePacer(widget, lambda: self.drawn_at.append(self.tenths))

    def monotonic(self):
        return self.tenths / 10

    def thread_time(self):
        return self.cpu_seconds

    def run(self, ticks, busy=False, typing=False):
        for _ in range(ticks):
            if typing:
                Typing.record_key(Key("a", "a"))
            self.tenths += 1
            if busy:
                self.cpu_seconds += 0.1
            self.pacer.tick()


@pytest.fixture
def simulation(monkeypatch):
    simulation = Simulation()
    monkeypatch.setattr(frames, "time", simulation)
    monkeypatch.setattr(Typing, "ends_at", 0.0)
    monkeypatch.setattr(Typing, "overdue_frames", set())
    return simulation


def test_an_idle_app_draws_ten_frames_a_second(simulation):
    simulation.run(10)
    assert len(simulation.drawn_at) == 10


def test_a_busy_app_draws_one_frame_a_second(simulation):
    simulation.run(20, busy=True)
    assert simulation.drawn_at == [10, 20]


async def test_while_someone_types_an_overdue_frame_waits_for_the_next_key(simulation):
    simulation.run(10, typing=True)
    assert simulation.drawn_at == []
    Typing.record_key(Key("a", "a"))
    await until(lambda: simulation.drawn_at == [10])
