"""Immutable dataclasses that are quick to define and to copy.

`dataclass(frozen=True)` writes and compiles six methods for each class. Kestrel has hundreds of such classes, so that
would be a quarter of a command's time. The subclasses of `Frozen` share five of them, and each one's constructor is
compiled when it is first called.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, cast, dataclass_transform

__all__ = ["Frozen", "replace"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Frozen:
    """Each subclass is a dataclass that cannot be changed, and is compared by its fields.

    The constructor only sets every field. A subclass cannot have an `__init__`, a `__post_init__` or `init=False`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _compared_values: ClassVar["attrgetter[object]"]

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        super().__init_subclass__()
        dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
        cls._compared_values = attrgetter("__class__", *(item.name for item in fields(cls) if item.compare))
        cls.__init__ = Frozen.__init__  # type: ignore[method-assign]  # A parent's own would lack the new fields.

    def __init__(self, /, *positional: object, **named: object) -> None:
        """Give the class a constructor of its own, and call that."""
        constructor = compile_constructor(type(self))
        type(self).__init__ = constructor  # type: ignore[method-assign]
        constructor(self, *positional, **named)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or self._compared_values(self) == self._compared_values(other)

    def __hash__(self) -> int:
        return hash(self._compared_values(self))

    def __repr__(self) -> str:
        shown = (f"{item.name}={getattr(self, item.name)!r}" for item in fields(self) if item.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"cannot delete field {name!r}")


def compile_constructor(cls: type[Frozen]) -> Callable[..., None]:
    """Return an `__init__` that takes a class's fields as a dataclass's does, and sets them all in one step."""
    namespace: dict[str, Any] = {"MISSING": MISSING, "set_attribute": object.__setattr__}
    positional: list[str] = []
    keyword_only: list[str] = []
    values: list[str] = []
    for item in fields(cls):
        parameter = value = item.name
        if item.default is not MISSING:
            namespace[f"default_{item.name}"] = item.default
            parameter = f"{item.name}=default_{item.name}"
        elif item.default_factory is not MISSING:
            namespace[f"make_{item.name}"] = item.default_factory
            parameter = f"{item.name}=MISSING"
            value = f"make_{item.name}() if {item.name} is MISSING else {item.name}"
        (keyword_only if item.kw_only else positional).append(parameter)
        values.append(f"{item.name!r}: {value}")

    parameters = ["self", *positional, "*", *keyword_only] if keyword_only else ["self", *positional]
    body = f"set_attribute(self, '__dict__', {{{', '.join(values)}}})"
    exec(f"def {cls.__name__}({', '.join(parameters)}): {body}", namespace)
    return cast(Callable[..., None], namespace[cls.__name__])


if TYPE_CHECKING:
    from dataclasses import replace  # mypy checks the fields that are passed to this one.
else:

    def replace(instance, /, **changes):
        """Return what `dataclasses.replace` would. A `Frozen` is copied without its constructor, which is faster."""
        if not isinstance(instance, Frozen):
            return dataclasses.replace(instance, **changes)
        names = instance.__dataclass_fields__
        values = vars(instance) | changes
        if len(values) > len(names):
            if not changes.keys() <= names.keys():
                return dataclasses.replace(instance, **changes)  # This raises the error for an unknown field.
            values = {name: value for name, value in values.items() if name in names}  # Drop cached properties.
        copy = object.__new__(type(instance))
        object.__setattr__(copy, "__dict__", values)
        return copy
