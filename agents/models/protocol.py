"""What a model is to the loop: a request in, a stream of deltas out."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace

from ...policies.store import Store
from ...transcripts.requests import Dialect, Json, Request, ToolCall
from ...transcripts.values import Cause, Price, Problem, Repair, Usage

REPLY_TOKENS = 4096
UNNAMED = "the server's model"
END_MARKER = "[DONE]"  # The last event of a Chat Completions stream.


@dataclass(frozen=True)
class Delta:
    text: str = ""
    thinking: str = ""

    def __add__(self, other: "Delta") -> "Delta":
        return Delta(self.text + other.text, self.thinking + other.thinking)


@dataclass(frozen=True)
class Done:
    """The last item of a stream. `usage` is None when the server counted nothing."""

    tool_calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    usage: Usage | None = None
    echo: Json = field(default_factory=dict)
    repairs: tuple[Repair, ...] = ()


@dataclass(frozen=True)
class Progress:
    """What a model is doing before it can answer. `total` is 0 when there is nothing to count."""

    text: str
    done: int = 0
    total: int = 0


class ModelError(Exception):
    """`wait` is how long the server asked us to wait, and `usage` what it counted before the fault came to light.

    `parameter` is the part of the request that the server refused.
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
    """Only `stream` is required. The rest describes a server, and has defaults for a model that has none.

    `refused` holds the optional parameters that the server has turned down.
    """

    name: str
    origin = ""
    rule_based = False
    dialect = Dialect()
    max_tokens = REPLY_TOKENS
    retries = 0
    takes_tools = True
    takes_seed = False
    parallel = 2
    context: int | None = None
    refused: frozenset[str] = frozenset()
    gate: AbstractAsyncContextManager[None] = nullcontext()

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        """Yield deltas and then one Done, or raise ModelError."""

    def for_store(self, store: Store) -> "Model":
        """Return the model to use for a store. A language model serves any store as it is."""
        return self

    async def prepare(self) -> None:
        """Get ready to answer, which may settle `name` and `context`. It is quick once it has succeeded."""

    @property
    def progress(self) -> Progress | None:
        """What the model is doing before it can answer, if that is taking a while."""
        return None

    def with_optional(self, dialect: Dialect, parameter: str, value: object) -> Dialect:
        """Add a parameter that Kestrel would like and can do without, unless the server has refused it."""
        if parameter in self.refused or parameter in dialect.extra:
            return dialect
        return replace(dialect, extra=dialect.extra | {parameter: value}, optional=(*dialect.optional, parameter))

    def price(self, input_tokens: int) -> Price | None:
        return None

    def priced(self, usage: Usage) -> Usage:
        return usage.at(self.price(usage.input_tokens))

    def redact(self, text: str) -> str:
        return text

    async def close(self) -> None:
        """Hang up. The model can be prepared again."""
