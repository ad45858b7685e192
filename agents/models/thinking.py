"""Keep thinking that arrives in <think> tags out of the reply, however the chunks cut the tags."""

from .protocol import Delta

OPEN, CLOSE = "<think>", "</think>"


class ThinkTags:
    """Only a tag that opens the reply counts: later on it is something that the model is talking about."""

    def __init__(self) -> None:
        self.held = ""
        self.thinking = False
        self.speaking = False

    def split(self, text: str) -> Delta:
        if self.speaking:
            return Delta(text)
        self.held += text
        if not self.thinking:
            start = self.held.lstrip()
            if not start.startswith(OPEN):
                self.speaking = not OPEN.startswith(start)
                return self.flush() if self.speaking else Delta()
            self.thinking, self.held = True, start.removeprefix(OPEN)
        thought, closed, said = self.held.partition(CLOSE)
        if closed:
            self.thinking, self.speaking, self.held = False, True, ""
            return Delta(said, thought)
        thought, self.held = self.held[: -len(CLOSE)], self.held[-len(CLOSE) :]
        return Delta(thinking=thought)

    def flush(self) -> Delta:
        held, self.held = self.held, ""
        return Delta(thinking=held) if self.thinking else Delta(held)
