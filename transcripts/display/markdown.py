"""Parse a model's Markdown so that no text is lost, and none becomes an HTML tag, a link or an image."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .text import safe

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
PARSER.disable(["autolink", "entity", "image", "link", "reference"])


def parse(text: str) -> list[Token]:
    """Return the block tokens of a Markdown text, with its control characters made visible."""
    blocks = PARSER.parse(safe(text))
    for block in blocks:
        keep_line_breaks(block.children or [])
        keep_multiplication_signs(block.children or [])
    return blocks


def as_html(text: str) -> str:
    """Render Markdown as HTML that is safe to put in a page."""
    return str(PARSER.renderer.render(parse(text), PARSER.options, {}))


def keep_line_breaks(tokens: list[Token]) -> None:
    """Make every line break a hard one, since a model that breaks a line means it."""
    for token in tokens:
        if token.type == "softbreak":
            token.type = "hardbreak"


def keep_multiplication_signs(tokens: list[Token]) -> None:
    """Turn emphasis that opens in the middle of a word back into text, so that 18*0.8*2 keeps its stars."""
    opened_mid_word: list[bool] = []  # One entry for each emphasis that is still open.
    for index, token in enumerate(tokens):
        if token.type == "em_open":
            previous_character = tokens[index - 1].content[-1:] if index > 0 else ""
            is_arithmetic = previous_character.strip() != ""
            opened_mid_word.append(is_arithmetic)
        elif token.type == "em_close":
            is_arithmetic = opened_mid_word.pop()
        else:
            continue
        if is_arithmetic:
            token.type = "text"
            token.tag = ""
            token.content = token.markup
