"""Read the values that models write, which are JSON or look like it. Nothing here guesses at a missing part."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
BRACKET_OR_STRING = re.compile(r"""[()\[\]{}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", re.DOTALL)


def python_value(node: ast.expr) -> Any:
    """Evaluate a literal. Models mix in JSON's `true`, `false` and `null`."""
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def parse_python(source: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):  # A warning about a model's backslashes would land on the screen.
        return ast.parse(source, mode="eval").body


def read_value(source: str) -> Any:
    """Read JSON, or the Python literal that models write in its place."""
    with suppress(ValueError):
        return json.loads(source, strict=False)
    return python_value(parse_python(source))


def split_bracketed(text: str) -> tuple[str, str]:
    """Split a text just after its first bracket has closed."""
    depth = 0
    for token in BRACKET_OR_STRING.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return text[: token.end()], text[token.end() :]
    raise ValueError("a bracket is never closed")


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except UNREADABLE:
        return False
    return True
