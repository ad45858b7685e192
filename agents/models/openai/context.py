"""Make a context that is too small an error, where a server would let it pass as the model's own mistake."""

from dataclasses import dataclass

from ....transcripts.requests import Request
from ..protocol import Done, ModelError

MARGIN = 0.95


@dataclass
class ContextGuard:
    """Ollama drops what does not fit and reports only what was left, so its own count cannot show the loss.

    Our estimate has to, scaled by how the server's counts have compared with it while everything fitted.
    """

    size: int | None = None
    drops_silently: bool = False
    scale: float = 1.1

    def before(self, request: Request) -> None:
        if self.size and self.drops_silently and self.scale * request.size > MARGIN * self.size:
            raise self.error(None)

    def after(self, request: Request, done: Done) -> None:
        if not (self.size and done.usage):
            return
        if done.usage.total >= self.size - 1 and (done.cut_off or self.drops_silently):
            raise self.error(done)
        estimate = request.size
        if self.drops_silently and done.usage.input_tokens > MARGIN * self.size:
            raise self.error(done)
        if estimate > self.size / 4:  # In a short request, the template's own tokens would skew the scale.
            self.scale = max(done.usage.input_tokens / estimate, 0.8)

    def error(self, done: Done | None) -> ModelError:
        text = f"The model's context of {self.size:,} tokens is full: give it more"
        if self.drops_silently:
            text = (
                f"Ollama's context of {self.size:,} tokens is too small, and it would silently drop part of the "
                f"request: restart it with OLLAMA_CONTEXT_LENGTH={max(4 * (self.size or 0), 16384)}"
            )
        return ModelError("too_long", f"{text}, or leave out the oldest turns.", usage=done.usage if done else None)
