"""Raise an error when a call overflows the context window, which would otherwise look like the model's own mistake."""

from dataclasses import dataclass

from ....transcripts.requests import Request
from ....transcripts.values import Usage
from ..protocol import Done, ModelError

USABLE_FRACTION = 0.95  # How much of the context a request may fill, on a server that truncates silently.
MIN_TOKEN_RATIO = 0.8


@dataclass
class ContextGuard:
    """Checks each request and response against the size of the model's context window.

    Ollama truncates silently: it drops what does not fit and counts only what was left, so its token count cannot show
    the loss. The guard uses Kestrel's own estimate instead, corrected by the server's counts for requests that did fit.
    """

    size: int | None = None  # In tokens. Nothing is checked while it is unknown.
    truncates_silently: bool = False
    token_ratio: float = 1.1  # How many tokens the server counts for each one that Kestrel estimates.

    def check_request(self, request: Request) -> None:
        """Raise ModelError if the server would be likely to truncate the request."""
        if self.size and self.truncates_silently and self.token_ratio * request.size > USABLE_FRACTION * self.size:
            raise self.overflow_error(usage=None)

    def check_response(self, request: Request, done: Done) -> None:
        """Raise ModelError if the server's counts show that the context was full. Otherwise update `token_ratio`."""
        usage = done.usage
        if not (self.size and usage):
            return
        filled_the_context = usage.total >= self.size - 1
        if filled_the_context and (done.cut_off or self.truncates_silently):
            raise self.overflow_error(usage)
        if self.truncates_silently and usage.input_tokens > USABLE_FRACTION * self.size:
            raise self.overflow_error(usage)
        if request.size > self.size / 4:  # In a short request, the chat template's own tokens would skew the ratio.
            self.token_ratio = max(usage.input_tokens / request.size, MIN_TOKEN_RATIO)

    def overflow_error(self, usage: Usage | None) -> ModelError:
        if self.truncates_silently:
            suggested_size = max(4 * (self.size or 0), 16384)
            message = (
                f"Ollama's context of {self.size:,} tokens is too small, and it would silently drop part of the "
                f"request: restart it with OLLAMA_CONTEXT_LENGTH={suggested_size}"
            )
        else:
            message = f"The model's context of {self.size:,} tokens is full: give it more"
        return ModelError("too_long", f"{message}, or leave out the oldest turns.", usage=usage)
