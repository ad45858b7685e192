"""Reading text, TOML and JSON as people's editors save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.policies.loading.files import FileError, read_text, read_toml
from kestrel.policies.loading.json_files import read_json


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Save text or bytes as a file, and return its path."""
    path = tmp_path_factory.mktemp("files") / "file"

    def saved(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "£5", "é", "Fee: €50.\n", "Ça va à l’été\n½ × 2\n", "plain " * 999 + "é"], ids=len
)
def test_each_encoding_gives_the_same_text(saved, text, encoding):
    assert read_text(saved(text.replace("\n", "\r\n").encode(encoding))) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_never_taken_for_anything_else(saved, text):
    assert read_text(saved(text)) == text


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\3\4\x14\0", bytes(range(1, 256))])
def test_a_binary_file_is_refused(saved, content):
    with pytest.raises(FileError, match="file is not text"):
        read_text(saved(content))


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_toml, "a = 1\nb = \n", "not valid TOML.*line 2"),
        (read_toml, "a = 1\nb = [1,\n", "not valid TOML.*line 2"),
        (read_toml, "a = 1\nb = " + "[" * 100_000, "line 2: it is nested too deeply"),
        (read_toml, "a = 1\nb = " + "{a=" * 150 + "1" + "}" * 150, "line 2: it is nested too deeply"),
        (read_toml, "a = 1\n" + "b." * 400_000 + "b = 1", "line 2: it is nested too deeply"),
        (read_toml, "[" + "a." * 80 + "a]\n" + "b." * 80 + "b = 1", "nested too deeply"),
        (read_toml, "a = " + "9" * 5000, "not valid TOML"),
        (read_json, "", "line 1: it is not valid JSON"),
        (read_json, '{"a": 1,\n"b": }', "line 2: it is not valid JSON"),
        (read_json, "[1,\nNaN]", "line 2: it is not valid JSON"),
        (read_json, '["\\ud800"]', "line 1: it is not valid JSON"),
        (read_json, "\n" + "[" * 100_000, "line 2: it is nested too deeply"),
        (read_json, "[\n" * 101 + "]" * 101, "line 101: it is nested too deeply"),
    ],
    ids=range(13),
)
def test_a_broken_file_names_the_line_and_the_cause(saved, read, text, cause):
    with pytest.raises(FileError, match=cause):
        read(saved(text))


def test_a_hundred_levels_are_read(saved):
    assert read_json(saved("[" * 100 + "]" * 100))


def test_brackets_and_dots_in_text_are_not_nesting(saved):
    text = "[{." * 200
    toml = f'a = "\\"{text}" # {text}\nb = \'\'\'\n\'{text}\'\'\'\nc = """\n"{text}"""\nd = [{"1.5, " * 200}]'
    assert list(read_toml(saved(toml))) == ["a", "b", "c", "d"]
