"""Split one long policy into a prompt and a document for each team."""

from collections import Counter
from itertools import dropwhile, pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from ...frozen import Frozen, replace
from ..loading.document import default_name, read_markdown, stands_for_folder
from ..loading.document_files import CONVERSIONS, DOCUMENT_SUFFIXES, IGNORED_FILE, MAX_DOCUMENTS
from ..loading.documents import UniqueNames, slugify
from ..loading.files import FileError
from .draft import Draft, list_names

INLINE_PARSER = MarkdownIt()


class Heading(Frozen):
    """A heading, which takes up the lines from `start` to just before `end`."""

    level: int
    title: str
    start: int
    end: int


class Part(Frozen):
    title: str
    text: str


def add_long_policy(draft: Draft, path: Path) -> None:
    """Add a policy's preamble as prompt.md, and each of its parts as a document."""
    front_matter, text = read_policy(path)
    title = " ".join(front_matter.pop("title", "").split())
    if front_matter:
        draft.notes.append(f"Left out the front matter of {path.name}: {list_names(list(front_matter))}.")

    preamble, parts = split_policy(text)
    if len(parts) > MAX_DOCUMENTS:
        raise FileError(f"{path} would make {len(parts):,} documents, and the limit is {MAX_DOCUMENTS:,}.")
    if not parts:
        parts = [Part(title or default_name(path), text)]
        draft.notes.append(
            f"{path.name} has too few headings to split it by, so it makes one team. "
            "For more, begin each topic with a line such as '## Returns', and make the store again."
        )
    if title not in text:
        preamble = f"# {title}\n\n{preamble}".strip()
    if preamble:
        draft.files["prompt.md"] = preamble + "\n"
    stems = UniqueNames(reserved=())
    for part in parts:
        draft.files[f"policies/{stems.claim(document_stem(part.title))}.md"] = part.text + "\n"


def read_policy(path: Path) -> tuple[dict[str, str], str]:
    """Return a policy's front matter, and its text as Markdown. Raise FileError if it is empty or in another format."""
    suffix = path.suffix.lower()
    for method, suffixes in CONVERSIONS.items():
        if suffix in suffixes:
            raise FileError(f"{path} is in a format that Kestrel does not read. Convert it with {method}.")
    if suffix and suffix not in DOCUMENT_SUFFIXES:
        raise FileError(f"{path} is not a policy. Name a .md, .mdx, .txt or .html file, or a folder.")
    front_matter, text = read_markdown(path)
    if not text:
        raise FileError(f"{path} holds no policy text.")
    return front_matter, text


def document_stem(title: str) -> str:
    """Return a name for a document's file, which is not one that the loader skips or treats as its folder's."""
    stem = slugify(title)
    file_name = f"{stem}.md"
    is_special = IGNORED_FILE.fullmatch(file_name) or stands_for_folder(Path(file_name))
    return f"{stem}_policy" if is_special else stem


def split_policy(text: str) -> tuple[str, list[Part]]:
    """Return a Markdown text's preamble and parts, which together hold every line. Both are empty if it has no parts.

    It is split at the highest level of heading that gives two parts or more.
    """
    lines = text.split("\n")
    headings = find_headings(text)
    for level, number in sorted(Counter(heading.level for heading in headings).items()):
        cuts = find_cuts(lines, headings, level) if number > 1 else []
        if len(cuts) > 1:
            ends = [*(cut.start for cut in cuts[1:]), len(lines)]
            parts = [Part(cut.title, join_lines(lines[cut.start : end])) for cut, end in zip(cuts, ends, strict=True)]
            return join_lines(lines[: cuts[0].start]), parts
    return "", []


def find_headings(text: str) -> list[Heading]:
    """Return the headings that are not inside code, a list or a quotation."""
    tokens = MarkdownIt().disable("inline").parse(text)
    headings = []
    for token, content in pairwise(tokens):
        # Markdown takes a paragraph with a rule straight below it for a heading, which its writer seldom means.
        if token.type == "heading_open" and token.level == 0 and token.map and "\n" not in content.content:
            headings.append(Heading(int(token.tag[1]), plain_text(content.content), *token.map))
    return headings


def find_cuts(lines: list[str], headings: list[Heading], level: int) -> list[Heading]:
    """Return the headings that begin a part, when a text is split at `level`.

    A higher heading that opens the text is its title. A heading with no text of its own begins no part: at the start it
    too is a title, at the end it stays with the last part, and elsewhere it goes with the next.
    """
    outline = (heading for heading in headings if heading.level <= level)
    candidates = list(dropwhile(lambda heading: heading.level < level, outline))
    ends = [*(heading.start for heading in candidates[1:]), len(lines)]
    cuts: list[Heading] = []
    start = None
    for heading, end in zip(candidates, ends, strict=True):
        if start is None or not cuts:
            start = heading.start
        if join_lines(lines[heading.end : end]):
            cuts.append(replace(heading, start=start))
            start = None
    return cuts


def plain_text(markdown: str) -> str:
    """Return a heading's words, without the addresses of its links or any other markup."""
    [inline] = INLINE_PARSER.parseInline(markdown)
    return "".join(child.content for child in inline.children or () if child.type in ("text", "code_inline"))


def join_lines(lines: list[str]) -> str:
    """Join lines, without the empty ones at either end."""
    return "\n".join(lines).strip()
