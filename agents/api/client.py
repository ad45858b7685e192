"""What the API's classes share: the options that choose a model and a store, and closing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Self, TypedDict, TypeVar, Unpack, cast

from ..architectures import parse_architecture
from ..engine.architecture import Architecture
from ..errors import InputError
from ..models.tool_setting import ToolSetting
from ..variants import Axes
from ..workspace import Workspace

T = TypeVar("T")
StrPath = str | PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments that every entry point takes. Each means what the command line's option does."""

    model: str | None
    base_url: str | None
    tools: ToolSetting | None
    max_tokens: int | None
    reader: str | None
    store: StrPath | None
    trust: bool


class Varied(TypedDict, total=False):
    """What a comparison varies besides the architecture. Each is like repeating the command line's option."""

    models: Sequence[str] | None
    prompts: Sequence[StrPath] | None
    stores: Sequence[StrPath] | None
    bots: Sequence[str] | None


class Client:
    """Holds the database and the connections to models. Use it with `async with`, which closes them."""

    def __init__(self, **options: Unpack[Options]) -> None:
        check_names(options, Options)
        check_options(options)
        store = options.get("store")
        self.workspace = Workspace(
            folder=None if store is None else Path(store),
            trust=options.get("trust", False),
            model=options.get("model"),
            base_url=options.get("base_url"),
            tools=options.get("tools"),
            reader=options.get("reader"),
            max_tokens=options.get("max_tokens"),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.workspace.close()

    def axes(self, archs: Iterable[StrPath], varied: Varied, saved_endpoint: str | None = None) -> Axes:
        """Return the things to compare. A model's name is also looked for at the server of `saved_endpoint`."""
        check_names(varied, Varied)
        return Axes.from_options(
            self.workspace,
            [fspath(arch) for arch in as_list(archs)],
            as_list(varied.get("models")),
            map(Path, as_list(varied.get("prompts"))),
            map(Path, as_list(varied.get("stores"))),
            as_list(varied.get("bots")),
            saved_endpoint,
        )

    @contextmanager
    def closing_on_error(self) -> Iterator[None]:
        """Close the database if a constructor fails, since `async with` is then never entered."""
        try:
            yield
        except BaseException:
            self.workspace.log.close()
            raise


def check_names(arguments: Mapping[str, object], allowed: type) -> None:
    """Refuse a keyword argument that a TypedDict does not have, as Python would."""
    for name in arguments:
        if name not in allowed.__annotations__:
            raise TypeError(f"There is no keyword argument '{name}'.")


def check_options(options: Options) -> None:
    """Refuse the values that the command line's parser would."""
    if options.get("tools") not in (None, "auto", "native", "schema"):
        raise InputError("tools must be 'auto', 'native' or 'schema'.")
    max_tokens = options.get("max_tokens")
    if max_tokens is not None and max_tokens < 1:
        raise InputError("max_tokens must be 1 or more.")


def as_list(values: Iterable[T] | None) -> list[T]:
    """Return an argument that takes several values as a list, even if one name or path was given alone."""
    if isinstance(values, str | PathLike):
        return [cast(T, values)]
    return list(values or ())


def as_architecture(arch: StrPath) -> Architecture:
    """Read an architecture's name, or the path of its file, with any options."""
    return parse_architecture(fspath(arch))
