"""The interface between the agent loop and a model: a request goes in, and a stream of deltas comes out."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from ...frozen import Frozen, replace
from ...policies.store import Store
from ...transcripts.requests import Dialect, Json, Request, ToolCall
from ...transcripts.values import Cause, Price, Problem, Repair, Usage
from ..errors import ServiceError

DEFAULT_MAX_TOKENS = 4096  # The default for `max_tokens`.
UNKNOWN_MODEL_NAME = "the server's model"  # Shown as a model's name until its server has said which model it serves.
END_MARKER = "[DONE]"  # The last event of a Chat Completions stream.


@dataclass(slots=True)  # One is made for each chunk, which would take three times as long if it were frozen.
class Delta:
    """A piece of a streamed reply: new text, new thinking, or both."""

    text: str = ""
    thinking: str = ""

    def __add__(self, other: "Delta") -> "Delta":
        return Delta(self.text + other.text, self.thinking + other.thinking)

    @classmethod
    def join(cls, deltas: Sequence["Delta"]) -> "Delta":
        return cls("".join([delta.text for delta in deltas]), "".join([delta.thinking for delta in deltas]))


class Done(Frozen):
    """The last item of a stream, which holds everything about the reply except its text."""

    tool_calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False  # The reply stopped at a token limit.
    usage: Usage | None = None  # None if the server reported no token counts.
    echo: Json = field(default_factory=dict)  # Fields, such as reasoning, that the server wants back with this message.
    repairs: tuple[Repair, ...] = ()  # What was malformed in the reply and had to be fixed.
    # How many of a server's chunks had text or thinking. Those that arrive together make one delta.
    chunks: int = field(default=0, compare=False)


class Progress(Frozen):
    """The state of slow work that comes before a reply, such as downloading the model or reading a long prompt."""

    text: str
    done: int = 0
    total: int = 0  # 0 if there is nothing to count.


class ModelError(ServiceError):
    """A failed model call. `problem` holds its cause and the message for the user.

    `wait` is how many seconds the server asked us to wait before a retry. `usage` is what the server had counted
    before the failure showed. `parameter` is the request parameter that the server refused.
    """

    def __init__(
        self,
        cause: Cause,
        text: str,
        wait: float | None = None,
        usage: Usage | None = None,
        parameter: str | None = None,
    ) -> None:
        super().__init__(text)
        self.problem = Problem(cause, text)
        self.wait = wait
        self.usage = usage
        self.parameter = parameter


class Model(ABC):
    """Something that answers requests.

    A subclass needs only a `name` and `stream`. The rest describes a server, and has defaults for a model without one.
    """

    name: str
    origin = ""  # Identifies the server and model, so that a reply's `echo` goes back only to where it came from.
    rule_based = False  # True for the offline model, which is not a language model.
    is_bot = False  # True for somebody's own bot, which is sent only the dialogue.
    dialect = Dialect()
    max_tokens = DEFAULT_MAX_TOKENS
    retries = 0
    takes_tools = True
    takes_seed = False
    parallel = 2  # How many calls may run at once.
    context: int | None = None  # The size of the context window in tokens, if it is known.
    refused_parameters: frozenset[str] = frozenset()  # The optional request parameters that the server has refused.
    concurrency_limit: AbstractAsyncContextManager[None] = (
        nullcontext()
    )  # Held during each call, to enforce `parallel`.

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        """Yield deltas and then one Done, or raise ModelError."""

    def for_store(self, store: Store) -> "Model":
        """Return the model to use for a store. A language model serves any store as it is."""
        return self

    async def prepare(self) -> None:
        """Get ready to answer, which may update `name` and `context`. After the first success this is quick."""

    @property
    def progress(self) -> Progress | None:
        """What the model is doing before it can answer, if that is taking a while."""
        return None

    def dialect_in(self, session_id: str) -> Dialect:
        """Return a bot's request settings for one session, which may tell it what conversation that is."""
        return self.dialect

    def share_limit_with(self, models: Iterable["Model"]) -> None:
        """Take the `concurrency_limit` of any of these models that is at the same server."""

    def may_be(self, model: "Model") -> bool:
        """Return whether another model may be this same one, reached under another name."""
        return model is self

    def with_optional(self, dialect: Dialect, parameter: str, value: object) -> Dialect:
        """Return the dialect with an optional request parameter: one that is dropped if the server refuses it.

        The dialect comes back unchanged if it already sets the parameter, or if the server has refused it before.
        """
        if parameter in self.refused_parameters or parameter in dialect.extra:
            return dialect
        return replace(dialect, extra=dialect.extra | {parameter: value}, optional=(*dialect.optional, parameter))

    def price(self, input_tokens: int) -> Price | None:
        """Return the rates for a request of this size, or None if they are unknown."""
        return None

    def priced(self, usage: Usage) -> Usage:
        """Return the usage with its cost at this model's rates."""
        return usage.priced_at(self.price(usage.input_tokens))

    def mask_secrets(self, text: str) -> str:
        """Return the text with this model's API key masked."""
        return text

    async def close(self) -> None:
        """Release the model's connections and processes. It can be prepared again afterwards."""
