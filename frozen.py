"""Immutable dataclasses that are quick to define and to copy.

`dataclass(frozen=True)` writes and compiles six methods for each class. Kestrel has hundreds of such classes, so that
would be a quarter of a command's time. The subclasses of `Frozen` share one set of methods instead.
"""

from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, dataclass_transform

__all__ = ["Frozen", "replace"]


class Layout:
    """A dataclass's fields, arranged for making and comparing its instances."""

    def __init__(self, all_fields: tuple[Field[Any], ...]) -> None:
        self.positional_names = [item.name for item in all_fields if not item.kw_only]
        self.defaults = {item.name: item.default for item in all_fields}
        self.factories = {item.name: item.default_factory for item in all_fields if item.default is MISSING}
        self.compared_values = attrgetter("__class__", *(item.name for item in all_fields if item.compare))

    def bind(self, positional: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
        """Return the value of each field, given a constructor's arguments. Raise TypeError if they do not fit."""
        given = dict(zip(self.positional_names, positional), **named)  # noqa: B905  (The rest have defaults.)
        values = self.defaults | given
        if len(given) < len(positional) + len(named) or len(values) > len(self.defaults):
            raise TypeError(f"The fields are {', '.join(self.defaults)}, and each can be given once.")
        for name, factory in self.factories.items():
            if name not in given:
                if factory is MISSING:
                    raise TypeError(f"The field '{name}' is required.")
                values[name] = factory()
        return values


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Frozen:
    """Each subclass is a dataclass that cannot be changed, and is compared by its fields.

    Every field is set by the constructor: there is no `init=False` and no `__post_init__`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _layout: ClassVar[Layout]

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        super().__init_subclass__()
        cls._layout = Layout(fields(dataclass(init=False, repr=False, eq=False, kw_only=kw_only)(cls)))

    def __init__(self, /, *positional: object, **named: object) -> None:
        object.__setattr__(self, "__dict__", self._layout.bind(positional, named))

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self._layout.compared_values(self) == self._layout.compared_values(other)

    def __hash__(self) -> int:
        return hash(self._layout.compared_values(self))

    def __repr__(self) -> str:
        shown = (f"{item.name}={getattr(self, item.name)!r}" for item in fields(self) if item.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"cannot delete field {name!r}")


if TYPE_CHECKING:
    from dataclasses import replace  # mypy checks the fields that are passed to this one.
else:

    def replace(instance, /, **changes):
        """Return what `dataclasses.replace` would, for a class that has neither slots nor `__post_init__`.

        It is several times as fast, because it copies the fields at once and does not call `__init__`.
        """
        names = instance.__dataclass_fields__
        values = vars(instance) | changes
        if len(values) > len(names):  # Cached properties may not hold for the copy.
            values = {name: values[name] for name in names} | changes
        copy = object.__new__(type(instance))
        object.__setattr__(copy, "__dict__", values)
        return copy
