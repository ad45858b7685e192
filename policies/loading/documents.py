"""Read a folder of documents or Agent Skills as policies. Nothing in the folder is ever run."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from anyascii import anyascii

from ...frozen import Frozen, replace
from ..policy import Policy, Reference
from .document import Document, default_name, read_document, read_reference
from .document_files import MARKDOWN_SUFFIXES, DocumentFiles, describe_unread, find_document_files, list_files
from .faults import Faults
from .files import FileError
from .teams import Team, group_documents, join_documents, short_path

# A tool's name may have 64 characters, and some are a prefix followed by a policy's name.
MAX_NAME_LENGTH = 44

# Returns the name of the policy that a title refers to, or None if there is no such policy.
FindPolicy = Callable[[str], str | None]


class UniqueNames:
    """Hands out names, adding a number to any that is reserved or already taken: `gifts`, `gifts_2`, `gifts_3`."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.taken = set(reserved)
        # The last number tried for each name, so that many files of one name do not each count up from the start.
        self.last_numbers: dict[str, int] = {}

    def claim(self, name: str) -> str:
        """Take the name or, if it is taken, the first numbered form of it that is free."""
        candidate = name
        while candidate in self.taken:
            number = self.last_numbers.get(name, 1) + 1
            self.last_numbers[name] = number
            candidate = f"{name}_{number}"
        self.taken.add(candidate)
        return candidate


class Documents(Frozen):
    """The policies in a folder. `tools_by_path` holds each file's `allowed-tools`, as they are written."""

    policies: tuple[Policy, ...]
    tools_by_path: Mapping[Path, tuple[str, ...]]
    find_policy: FindPolicy


def read_documents(
    folder: Path, reserved_names: Collection[str], faults: Faults, teams: Mapping[str, Sequence[str]] | None = None
) -> Documents:
    """Read the policies in a folder. None is given one of the `reserved_names`, which architectures use.

    `teams` is the table of that name in store.toml. If it is None there is no store.toml, and each document is a team.
    """
    files = find_document_files(folder)
    if not files.documents:
        unread = f" {describe_unread(folder, files.unread)}" if files.unread else ""
        raise FileError(f"{folder} must hold a document: a .md, .mdx, .txt or .html file, or NAME/SKILL.md.{unread}")
    if files.unread:
        faults.warnings.append(describe_unread(folder, files.unread))
    documents = read_files(folder, files, faults)

    if teams is None:
        groups = [Team(None, [path]) for path in documents]
    else:
        groups = group_documents(folder, files.documents, teams, faults)
    groups = [replace(team, paths=[path for path in team.paths if path in documents]) for team in groups]
    teams_by_name = name_teams([team for team in groups if team.paths], documents, reserved_names)
    policies = (
        make_encodable(join_documents(name, [documents[path] for path in team.paths]))
        for name, team in teams_by_name.items()
    )
    tools_by_path = {path: document.tools for path, document in documents.items()}
    return Documents(tuple(policies), tools_by_path, policy_finder(folder, teams_by_name, documents))


def read_files(folder: Path, files: DocumentFiles, faults: Faults) -> dict[Path, Document]:
    """Return the documents that can be read and have some text, by path. Each of the others is a fault.

    A faulty Markdown file is an error. Any other may be a stray file, so it is left out with a warning, as is an empty
    one, unless that leaves no document.
    """
    documents = {}
    empty_paths = []
    left_out: list[str] = []
    for path in files.documents:
        try:
            document = read_document(path)
        except FileError as error:
            (faults.errors if is_markdown(path) else left_out).append(str(error))
            continue
        if document.text:
            references = read_references(files.references.get(path, ()), path, faults)
            documents[path] = replace(document, references=tuple(references))
        else:
            empty_paths.append(path)

    if not documents:
        faults.errors += [*left_out, *(f"{path} holds no policy text." for path in empty_paths)]
        return {}
    faults.warnings += (f"{cause} It is left out." for cause in left_out)
    if empty_paths:
        faults.warnings.append(f"{folder}: left out, with no text: {list_files(folder, empty_paths)}.")
    return documents


def read_references(paths: Iterable[Path], skill_file: Path, faults: Faults) -> Iterator[Reference]:
    """Yield a skill's references, with a warning for each that cannot be read."""
    for path in paths:
        try:
            yield read_reference(path, skill_file)
        except FileError as error:
            faults.warnings.append(f"{error} It is left out.")


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in MARKDOWN_SUFFIXES


def name_teams(teams: Sequence[Team], documents: Mapping[Path, Document], reserved: Iterable[str]) -> dict[str, Team]:
    """Return the teams, in order, each under a valid name of its own."""
    unique_names = UniqueNames(reserved)
    # A Markdown file keeps its name when a copy in another format lies beside it.
    by_priority = sorted(enumerate(teams), key=lambda pair: not (pair[1].name or is_markdown(pair[1].paths[0])))
    names = {
        index: unique_names.claim(slugify(team.name or documents[team.paths[0]].name)) for index, team in by_priority
    }
    return {names[index]: team for index, team in enumerate(teams)}


def policy_finder(folder: Path, teams: Mapping[str, Team], documents: Mapping[Path, Document]) -> FindPolicy:
    """Return a function that finds a team by its name, or by the name, file name or path of a document in it."""
    members = [(name, documents[path]) for name, team in teams.items() for path in team.paths]
    members.sort(key=lambda member: not is_markdown(member[1].path))
    # Where two teams have the same title, the one that is earlier in this list is found.
    titles = [(team.name, name) for name, team in teams.items() if team.name]
    titles += [(short_path(folder, document.path), name) for name, document in members]
    titles += [(document.path.stem, name) for name, document in members]
    titles += [(name, name) for name in teams]
    for name, document in members:
        titles += [(title, name) for title in (document.name, document.path.name, default_name(document.path))]
    by_title = {title.casefold(): name for title, name in reversed(titles)}
    by_slug = {slugify(title): name for title, name in reversed(titles)} | {name: name for name in teams}
    return lambda title: by_title.get(title.casefold()) or by_slug.get(slugify(title))


def make_encodable(policy: Policy) -> Policy:
    """Return a policy without the surrogates that a file's name or an escape in its front matter may have put in it."""
    references = tuple(replace(reference, name=replace_surrogates(reference.name)) for reference in policy.references)
    description = replace_surrogates(policy.description)
    return replace(policy, description=description, text=replace_surrogates(policy.text), references=references)


def slugify(title: str) -> str:
    """Turn a title into a name that can be part of a tool's name, such as `gift_cards` for "Gift Cards"."""
    words = re.findall(r"[a-z0-9]+", anyascii(title).lower())
    name = "_".join(words)[:MAX_NAME_LENGTH].strip("_")
    return name or "policy"


def replace_surrogates(text: str) -> str:
    """Put `?` for each character that UTF-8 cannot encode, such as an undecodable byte in a file's name."""
    return text.encode(errors="replace").decode()
