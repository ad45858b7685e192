"""Copy a frozen dataclass with some fields changed, which the fold does several times for each event."""

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace  # mypy checks the fields that are passed to this one.
else:

    def replace(instance, /, **changes):
        """Return what `dataclasses.replace` would, for a class that has neither slots nor `__post_init__`.

        It is several times as fast, because it copies the fields at once and does not call `__init__`.
        """
        fields = instance.__dataclass_fields__
        values = vars(instance) | changes
        if len(values) > len(fields):  # Cached properties may not hold for the copy.
            values = {name: values[name] for name in fields} | changes
        copy = object.__new__(type(instance))
        object.__setattr__(copy, "__dict__", values)
        return copy
