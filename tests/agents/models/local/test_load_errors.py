from io import BytesIO

import pytest

from kestrel.agents.models.local import Local
from kestrel.agents.models.profiles import Settings


@pytest.mark.parametrize("location", ["owner/repo/small.gguf", "/home/some one/cache/small.gguf"])
def test_a_load_error_does_not_give_away_where_the_file_is(location):
    log = BytesIO(b"loading\nerror loading model: failed to load model from /home/some one/cache/small.gguf\n")
    assert Local(location, Settings()).first_error_in(log) == "failed to load model from the file"
