"""A user of the app, for the tests of its screens."""

from support.reading import until


class User:
    """Drives the real app, and reads what is on its screen."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app
        self.press = pilot.press

    @property
    def chat(self):
        return self.app.chat

    @property
    def live(self):
        return self.chat.live

    @property
    def composer(self):
        return self.live.composer

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts):
        try:
            await until(lambda: all(text in self.screen for text in texts))
        except TimeoutError:
            # `pytest.fail` raises a BaseException, which would leave a snapshot test's app running for ever.
            raise AssertionError(f"{texts} never showed:\n{self.screen}") from None

    async def types(self, text):
        self.composer.insert(text)
        await self.press("enter")

    async def asks(self, text):
        turns = self.chat.conversation.state.turns
        await self.types(text)
        await until(lambda: self.chat.conversation.state.turns > turns)
        await until(lambda: not self.live.turn_task.running and not self.live.needs_redraw)
        await self.pilot.pause()

    async def clicks(self, words):
        """Click the start of the lowest place on the screen that shows some words."""
        await self.sees(words)
        row, line = [(row, line) for row, line in enumerate(self.screen.split("\n")) if words in line][-1]
        await self.pilot.click(offset=(line.index(words), row))

    async def commands(self, words):
        await self.press("ctrl+p")
        self.app.screen.search.value = words
        await self.press("enter")
