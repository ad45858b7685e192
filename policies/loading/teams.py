"""Group a store's documents into teams, and join each team's documents into one policy."""

import fnmatch
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...frozen import Frozen, replace
from ..policy import CODE_BLOCK, Policy, Reference
from .document import MAX_DESCRIPTION_LENGTH, Document, stands_for_folder
from .document_files import CLAUDE_SKILLS, is_skill_file
from .faults import Faults
from .files import read_text

WILDCARD = re.compile(r"[*?[]")


class Team(Frozen):
    """Some documents, and the name that was given to them. With no name, it is one document that names itself."""

    name: str | None
    paths: Sequence[Path]


def group_documents(
    folder: Path, paths: Sequence[Path], patterns_by_team: Mapping[str, Sequence[str]], faults: Faults
) -> list[Team]:
    """Return the teams that store.toml lists, and then one for each other subfolder or document."""
    teams = list(listed_teams(folder, paths, patterns_by_team, faults))
    listed_paths = {path for team in teams for path in team.paths}
    paths_by_entry: dict[Path, list[Path]] = {}
    for path in paths:
        if path not in listed_paths:
            paths_by_entry.setdefault(top_entry(folder, path), []).append(path)
    for entry, members in paths_by_entry.items():
        first = members[0]
        is_one_document = first == entry or (first.parent == entry and is_skill_file(first))
        teams.append(Team(None if is_one_document else entry.name, members))
    return teams


def top_entry(folder: Path, path: Path) -> Path:
    """Return the file or subfolder, directly in `folder` or in its `.claude/skills`, that is or holds a document."""
    root = folder / CLAUDE_SKILLS if path.is_relative_to(folder / CLAUDE_SKILLS) else folder
    return root / path.relative_to(root).parts[0]


def listed_teams(
    folder: Path, paths: Sequence[Path], patterns_by_team: Mapping[str, Sequence[str]], faults: Faults
) -> Iterator[Team]:
    """Yield each team with the documents that its patterns match. A pattern that matches none is an error."""
    paths_by_key: dict[str, list[Path]] = {}
    for path in paths if patterns_by_team else ():
        for key in match_keys(folder, path):
            paths_by_key.setdefault(key, []).append(path)

    store_file = folder.parent / "store.toml"
    for name, patterns in patterns_by_team.items():
        if not patterns:
            faults.errors.append(f"{place_in(store_file, name)}: the team '{name}' lists no documents.")
        members: list[Path] = []
        for pattern in patterns:
            keys = matching_keys(pattern, paths_by_key)
            members += (path for key in keys for path in paths_by_key[key])
            if not keys:
                faults.errors.append(
                    f"{place_in(store_file, name, pattern)}: '{pattern}' in the team '{name}' matches no document. "
                    f"Give a path within {folder.name}/, such as '{short_path(folder, paths[0])}'."
                )
        yield Team(name, list(dict.fromkeys(members)))


def short_path(folder: Path, path: Path) -> str:
    """Return a document's path within a folder, without its suffix."""
    return path.relative_to(folder).as_posix().removesuffix(path.suffix)


def match_keys(folder: Path, path: Path) -> list[str]:
    """Return what a pattern may match, in lower case: a document's path, with or without its suffix, or a folder's."""
    parts = path.relative_to(folder).parts
    keys = ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    keys.append(short_path(folder, path))
    return [key.casefold().removeprefix(f"{CLAUDE_SKILLS.as_posix()}/") for key in keys]


def matching_keys(pattern: str, keys: Mapping[str, object]) -> list[str]:
    """Return the keys that a glob matches, in any letter case. `*` may match a slash, and `**/` may match nothing."""
    pattern = pattern.strip().casefold().replace("\\", "/").removeprefix("./").strip("/")
    pattern = pattern.removeprefix(f"{CLAUDE_SKILLS.as_posix()}/")
    if pattern in keys:
        return [pattern]
    if not WILDCARD.search(pattern):
        return []
    glob = re.compile(f"{fnmatch.translate(pattern)}|{fnmatch.translate(pattern.replace('**/', ''))}")
    return list(filter(glob.match, keys))


def place_in(store_file: Path, team: str, pattern: str | None = None) -> str:
    """Return the path of store.toml, with the line on which a team or one of its patterns is written."""
    text = read_text(store_file) if store_file.is_file() else ""
    steps = [r"""^[ \t[]*["']?teams\b""", rf"""^[^#\n]*?(?<![\w-]){re.escape(team)}["']?[ \t]*="""]
    if pattern is not None:
        steps.append(rf"""["']{re.escape(pattern)}["']""")
    offset = None
    for step in steps:
        # Each is looked for after the one before. A line is searched from its start, for `teams.hire = [...]`.
        start = text.rfind("\n", 0, offset or 0) + 1
        match = re.compile(step, re.MULTILINE | re.IGNORECASE).search(text, start)
        offset = match.end() if match else offset
    if offset is None:
        return str(store_file)
    line = text.count("\n", 0, offset) + 1
    return f"{store_file}, line {line}"


def join_documents(name: str, documents: Sequence[Document]) -> Policy:
    """Return a team's policy: its documents' texts, each under its title, with all their tools and references."""
    if len(documents) == 1:
        [document] = documents
        return Policy(name, document.description, document.text, document.tools, document.references)
    # An index page introduces the others, so it comes first.
    documents = sorted(documents, key=lambda each: is_skill_file(each.path) or not stands_for_folder(each.path))
    text = "\n\n".join(close_code_block(titled_text(document)) for document in documents)
    tools = dict.fromkeys(tool for document in documents for tool in document.tools)
    return Policy(name, describe_team(documents), text, tuple(tools), tuple(join_references(documents)))


def title_of(document: Document) -> str:
    """Return the top-level heading that a document opens with, or else its name."""
    title = document.text.partition("\n")[0].strip("# \t") if document.text.startswith("# ") else document.name
    return " ".join(title.split())


def titled_text(document: Document) -> str:
    return document.text if document.text.startswith("# ") else f"# {title_of(document)}\n\n{document.text}"


def close_code_block(text: str) -> str:
    """Close any code block that a text leaves open, which would take in the text that is joined after it."""
    open_fences = [block["fence"] for block in re.finditer(CODE_BLOCK, text) if not block["closing_fence"]]
    return "\n".join([text, *open_fences])


def describe_team(documents: Sequence[Document]) -> str:
    """List the documents' titles, each with as much of its description as there is room for."""
    titles = [title_of(document)[:100] for document in documents]
    spare = MAX_DESCRIPTION_LENGTH - len("; ".join(titles))
    if spare < 0:
        ending = f" and more, in {len(documents):,} documents"
        return textwrap.shorten("; ".join(titles), MAX_DESCRIPTION_LENGTH, placeholder=ending)

    share = spare // len(documents) - len(": ")
    entries = []
    for title, document in zip(titles, documents, strict=True):
        summary = textwrap.shorten(document.description.removeprefix(f"{title}."), max(share, 1), placeholder="…")
        entries.append(f"{title}: {summary}" if share > 0 and summary.strip("…") else title)
    return "; ".join(entries)


def join_references(documents: Sequence[Document]) -> Iterator[Reference]:
    """Yield the documents' references. Where two have one name, each begins with the name of its skill."""
    uses = Counter(reference.name for document in documents for reference in document.references)
    for document in documents:
        for reference in document.references:
            is_shared = uses[reference.name] > 1
            yield replace(reference, name=f"{document.name}/{reference.name}") if is_shared else reference
