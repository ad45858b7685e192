"""`Frozen` is held to what the standard library's frozen dataclasses do."""

import copy
import dataclasses
from dataclasses import dataclass, field

import pytest
from pydantic import TypeAdapter

from kestrel.frozen import Frozen, replace
from kestrel.transcripts.requests import Message


class Labelled(Frozen, kw_only=True):
    label: str = field(default="", compare=False)


class Parcel(Labelled):
    kilograms: float
    zone: int = 1
    notes: tuple[str, ...] = field(default_factory=tuple, repr=False)


@dataclass(frozen=True, kw_only=True)
class StandardLabelled:
    label: str = field(default="", compare=False)


@dataclass(frozen=True)
class StandardParcel(StandardLabelled):
    kilograms: float
    zone: int = 1
    notes: tuple[str, ...] = field(default_factory=tuple, repr=False)


@pytest.mark.parametrize(
    ("positional", "named"),
    [((8,), {}), ((8, 5, ("fragile",)), {}), ((), {"zone": 5, "kilograms": 8}), ((8,), {"label": "tent"})],
)
def test_it_is_made_and_shown_as_a_standard_dataclass_is(positional, named):
    parcel = Parcel(*positional, **named)
    standard = StandardParcel(*positional, **named)
    assert list(vars(parcel).items()) == list(vars(standard).items())
    assert repr(parcel) == repr(standard).removeprefix("Standard")


@pytest.mark.parametrize("kind", [Parcel, StandardParcel])
@pytest.mark.parametrize(
    ("positional", "named"),
    [((), {}), ((), {"kg": 8}), ((8,), {"kilograms": 8}), ((8,), {"zome": 5}), ((8, 5, (), "tent"), {})],
)
def test_arguments_that_are_missing_unknown_repeated_or_too_many_are_refused(kind, positional, named):
    with pytest.raises(TypeError):
        kind(*positional, **named)


def test_it_equals_only_its_own_class_with_the_same_compared_fields():
    class Letter(Parcel):
        pass

    assert len({Parcel(8), Parcel(8.0, 1), Parcel(8, label="tent")}) == 1
    assert Parcel(8) not in [Parcel(9), Parcel(8, notes=("fragile",)), Letter(8), StandardParcel(8), 8]


def test_a_field_cannot_be_changed_or_deleted():
    parcel = Parcel(8)
    with pytest.raises(dataclasses.FrozenInstanceError):
        parcel.zone = 5
    with pytest.raises(dataclasses.FrozenInstanceError):
        del parcel.zone


def test_libraries_take_it_for_a_dataclass():
    parcel = Parcel(8, label="tent")
    adapter = TypeAdapter(Parcel)
    assert adapter.dump_json(parcel, exclude_defaults=True) == b'{"label":"tent","kilograms":8.0}'
    assert adapter.validate_json('{"kilograms": 8}') == copy.deepcopy(parcel) == dataclasses.replace(parcel, label="")


def test_a_copy_is_frozen_and_has_none_of_the_originals_cached_properties():
    message = Message("user", "Hello")
    short_size = message.size
    longer = replace(message, content="Hello there")
    assert longer == dataclasses.replace(message, content="Hello there")
    assert (longer.size, message.size) == (short_size + 1, short_size)
    with pytest.raises(dataclasses.FrozenInstanceError):
        longer.content = ""


def test_a_subclass_has_its_own_fields_even_if_its_parent_was_made_first():
    Parcel(8)

    class InsuredParcel(Parcel):
        cover: int = 100

    assert vars(InsuredParcel(8, cover=500)) == vars(Parcel(8)) | {"cover": 500}


def test_any_other_dataclass_is_copied_through_its_constructor():
    @dataclasses.dataclass
    class Label:
        text: str

        def __post_init__(self):
            self.text = self.text.upper()

    assert replace(Label("tent"), text="stove").text == "STOVE"


def test_a_copy_cannot_be_given_an_unknown_field():
    with pytest.raises(TypeError, match="zome"):
        replace(Parcel(8), zome=5)
