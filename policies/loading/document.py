"""Read one policy document, in any of its formats, as Markdown."""

import re
from pathlib import Path

from ...frozen import Frozen
from ..policy import Reference
from .document_files import HTML_SUFFIXES, is_skill_file
from .files import SIZE_LIMIT, FileError, read_text
from .front_matter import split_front_matter

# Most of a saved web page is scripts and styles, which are dropped.
HTML_SIZE_LIMIT = 5 * SIZE_LIMIT
MAX_DESCRIPTION_LENGTH = 1024
# A name in `allowed-tools`. Agent Skills may follow it with a pattern in brackets, as in Bash(git diff:*).
TOOL_NAME = re.compile(r"(\w[\w.-]*)(?:\([^)]*\))?")
MARKDOWN_HEADING = re.compile(r"(?m)^#+ *(.*)$")


class Document(Frozen):
    """A document as it is written. Its `name` may not be unique or valid for a team, and its tools may not exist."""

    path: Path
    name: str
    description: str
    text: str
    tools: tuple[str, ...]
    references: tuple[Reference, ...] = ()


def read_document(path: Path) -> Document:
    """Read a document, without its references. Its text is empty if the file has none."""
    front_matter, text = read_markdown(path)
    if is_skill_file(path) and not front_matter:
        raise FileError(f"{path} needs front matter: its name and description, between two lines of ---.")

    title = " ".join(front_matter.get("title", "").split())
    if title and text and text.partition("\n")[0].strip("# ").casefold() != title.casefold():
        text = f"# {title}\n\n{text}"
    name = front_matter.get("name") or title or default_name(path)
    description = " ".join((front_matter.get("description") or default_description(text)).split())
    if not name.isascii() and not description.startswith(name):
        # A team's name is transliterated, so agents would not otherwise see the name as a customer writes it.
        description = f"{name}. {description}"
    tools = TOOL_NAME.findall(f"{front_matter.get('allowed-tools', '')} {front_matter.get('tools', '')}")
    return Document(path, name, description[:MAX_DESCRIPTION_LENGTH], text, tuple(tools))


def read_reference(path: Path, skill_file: Path) -> Reference:
    """Read a file of a skill's `references/`. MDX and HTML become Markdown, and any other file is kept as it is."""
    needs_converting = path.suffix.lower() in (".mdx", *HTML_SUFFIXES)
    text = read_markdown(path)[1] if needs_converting else read_text(path).strip()
    return Reference(path.relative_to(skill_file.parent).as_posix(), text)


def read_markdown(path: Path) -> tuple[dict[str, str], str]:
    """Return a file's front matter, and its text as Markdown. A web page's title counts as front matter."""
    suffix = path.suffix.lower()
    limit = HTML_SIZE_LIMIT if suffix in HTML_SUFFIXES else SIZE_LIMIT
    front_matter, text = split_front_matter(path, read_text(path, limit).strip())
    if suffix == ".mdx":
        from .mdx import mdx_to_markdown

        return front_matter, mdx_to_markdown(text)
    if suffix in HTML_SUFFIXES:
        from .web_pages import html_to_markdown

        try:
            title, text = html_to_markdown(text)
        except RecursionError:
            raise FileError(f"{path} has tags that are nested too deeply, or are never closed.") from None
        return {"title": title} | front_matter, text
    return front_matter, text


def stands_for_folder(path: Path) -> bool:
    """Return whether a file is a skill or an index page, and so goes by its folder's name."""
    return is_skill_file(path) or path.stem.lower() in ("index", "_index")


def default_name(path: Path) -> str:
    """Return the name of a file's folder, if it stands for that, or else its own without the suffix."""
    return path.parent.resolve().name if stands_for_folder(path) else path.stem


def default_description(text: str) -> str:
    """Return the start of a document on one line, with each heading written as a sentence."""
    opening = MARKDOWN_HEADING.sub(r"\1.", text[:1000])
    return " ".join(opening.split())[:200]
