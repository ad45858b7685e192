"""Parse a model's Markdown so that nothing is swallowed, and nothing becomes a tag, a link or an image."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .text import safe

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
PARSER.disable(["autolink", "entity", "image", "link", "reference"])


def parse(text: str) -> list[Token]:
    blocks = PARSER.parse(safe(text))
    for block in blocks:
        keep_as_written(block.children or [])
    return blocks


def as_html(text: str) -> str:
    return str(PARSER.renderer.render(parse(text), PARSER.options, {}))


def keep_as_written(tokens: list[Token]) -> None:
    """A line break is meant, and the stars of 18*0.8*2 are not emphasis."""
    arithmetic: list[bool] = []
    for index, token in enumerate(tokens):
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.type == "em_open":
            arithmetic.append(index > 0 and tokens[index - 1].content[-1:].strip() != "")
        if (token.type == "em_open" and arithmetic[-1]) or (token.type == "em_close" and arithmetic.pop()):
            token.type, token.tag, token.content = "text", "", token.markup
