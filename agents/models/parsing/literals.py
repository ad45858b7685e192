"""Parse the values that models write, which are JSON or Python literals. Nothing here guesses at a missing part."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
BRACKET_OR_STRING = re.compile(r"""[()\[\]{}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", re.DOTALL)


def evaluate_literal(node: ast.expr) -> Any:
    """Return the value of a Python literal, or of JSON's `true`, `false` or `null`, which models mix in."""
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def parse_python(source: str) -> ast.expr:
    """Return the syntax tree of a Python expression, without running it."""
    with warnings.catch_warnings(action="ignore"):  # A warning about a model's backslashes would land on the screen.
        return ast.parse(source, mode="eval").body


def parse_value(source: str) -> Any:
    """Parse JSON, or the Python literal that models write in its place. Raise one of `PARSE_ERRORS` if neither."""
    with suppress(ValueError):
        return json.loads(source, strict=False)
    return evaluate_literal(parse_python(source))


def split_bracketed(text: str) -> tuple[str, str]:
    """Split a text just after its first bracket closes. Brackets in strings are ignored."""
    depth = 0
    for token in BRACKET_OR_STRING.finditer(text):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        if depth == 0:
            return text[: token.end()], text[token.end() :]
    raise ValueError("a bracket is never closed")


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except PARSE_ERRORS:
        return False
    return True
