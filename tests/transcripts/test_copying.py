import dataclasses

import pytest

from kestrel.transcripts.copying import replace
from kestrel.transcripts.requests import Message


def test_a_copy_is_frozen_and_has_none_of_the_originals_cached_properties():
    message = Message("user", "Hello")
    short_size = message.size
    copy = replace(message, content="Hello there")
    assert copy == dataclasses.replace(message, content="Hello there")
    assert (copy.size, message.size) == (short_size + 1, short_size)
    with pytest.raises(dataclasses.FrozenInstanceError):
        copy.content = ""
