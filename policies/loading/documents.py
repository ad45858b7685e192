"""Read a store from a folder of Markdown policies or Agent Skills. Nothing in the folder is ever run."""

import itertools
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from anyascii import anyascii
from frontmatter.default_handlers import YAMLHandler

from ..store import COMMON_TOOLS, Policy, Store, StoreTool
from .files import FileError, read_text
from .questions import read_questions

MOST_POLICIES, MOST_FOLDERS = 500, 5000
NAME_LENGTH = 44  # A tool's name may have 64 characters, and puts a prefix before this one.
# A name in `allowed-tools`. Agent Skills may follow it with a pattern in brackets, as in Bash(git diff:*).
TOOL_NAME = re.compile(r"(\w[\w.-]*)(?:\([^)]*\))?")
NOT_POLICIES = ("readme", "license", "licence", "changelog", "contributing", "sources")


def load_store(folder: Path, reserved_names: Collection[str] = (), tools: tuple[StoreTool, ...] = ()) -> Store:
    """Read a store's policies and questions.

    No policy is given one of the `reserved_names`, which architectures use for agents of their own. The policies may
    name any of the `tools`.
    """
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder. A store is a folder of Markdown policies.")
    paths = list(itertools.islice(documents(folder), MOST_POLICIES + 1))
    if not 0 < len(paths) <= MOST_POLICIES:
        raise FileError(f"{folder} must hold from 1 to {MOST_POLICIES} policies, as NAME.md or NAME/SKILL.md.")

    known_tools = (*(tool.name for tool in tools), *COMMON_TOOLS)
    policies: dict[str, Policy] = {}
    names_by_file: dict[str, str] = {}
    warnings = []
    for path in paths:
        policy = read_policy(path)
        name = unused_name(policy.name, {*policies, *reserved_names})
        named_tools = {tool.lower() for tool in policy.tools}
        policies[name] = replace(policy, name=name, tools=tuple(tool for tool in known_tools if tool in named_tools))
        names_by_file.setdefault(path.stem.lower(), name)
        unknown_tools = [tool for tool in policy.tools if tool.lower() not in known_tools]
        if unknown_tools:
            warnings.append(describe_unknown_tools(path, unknown_tools, known_tools))

    def find_policy(title: str) -> str | None:
        return names_by_file.get(title.lower()) or (slug(title) if slug(title) in policies else None)

    question_file = next((path for path in sorted(folder.iterdir()) if path.name.lower() == "questions.csv"), None)
    return Store(
        printable(folder.resolve().name),
        tuple(policies.values()),
        tools=tools,
        cases=read_questions(question_file, find_policy) if question_file else (),
        warnings=tuple(warnings),
    )


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with the lowest number added to it that makes it unused."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


def describe_unknown_tools(path: Path, unknown: list[str], known: Collection[str]) -> str:
    names = ", ".join(dict.fromkeys(unknown))[:200]
    return f"{path}: allowed-tools names {names}, which this store does not have. Its tools are {', '.join(known)}."


def documents(folder: Path) -> Iterator[Path]:
    """A skill's folder gives its SKILL.md alone: the rest of it is that skill's own business."""
    visited: set[Path] = set()
    for place, inner, names in os.walk(folder, followlinks=True):
        if Path(place).resolve() in visited:  # A link has led back to it.
            inner.clear()
            continue
        visited.add(Path(place).resolve())
        if len(visited) > MOST_FOLDERS:
            raise FileError(f"{folder} has over {MOST_FOLDERS:,} folders. Name the one that holds the policies.")
        paths = [Path(place, name) for name in sorted(names) if not name.startswith(".")]
        skills = [path for path in paths if path.name.lower() == "skill.md"]
        inner[:] = [] if skills else sorted(name for name in inner if not name.startswith("."))
        plain = (path for path in paths if path.suffix.lower() in (".md", ".markdown"))
        yield from skills or (path for path in plain if path.stem.lower() not in NOT_POLICIES)


def read_policy(path: Path) -> Policy:
    is_skill = path.name.lower() == "skill.md"
    matter, text = split(path, read_text(path).strip())
    if is_skill and not matter:
        raise FileError(f"{path} needs front matter: its name and description, between two lines of ---.")
    if not text:
        raise FileError(f"{path} holds no policy text.")
    title = printable(str(matter.get("name") or (path.resolve().parent.name if is_skill else path.stem)))
    opening = " ".join(re.sub(r"(?m)^#+ *(.*)$", r"\1.", text[:1000]).split())[:200]
    description = " ".join(printable(str(matter.get("description") or opening)).split())[:1024]
    tools = TOOL_NAME.findall(f"{matter.get('allowed-tools', '')} {matter.get('tools', '')}")
    label = "" if title.isascii() else f"{title}. "
    return Policy(slug(title), label + description, text, tuple(tools))


def split(path: Path, text: str) -> tuple[dict[str, Any], str]:
    """A plain file may open with a rule of dashes, so front matter is that followed by a key."""
    if not re.match(r"---+[ \t]*\n\s*(#.*\n\s*)*(.+\n)?[\w-]+ *:", text):
        return {}, text
    try:
        head, body = YAMLHandler().split(text)
        matter = yaml.load(head, yaml.BaseLoader)  # Every value stays text.
        return {key.lower(): flat(value) for key, value in matter.items()}, body.strip()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"line {line}: {error.problem}. A value with a colon in it needs quotes"
    except (ValueError, AttributeError, RecursionError, yaml.YAMLError):
        cause = "it must be lines of `key: value`, and end with a line of ---"
    raise FileError(f"{path} has broken front matter: {cause}.")


def flat(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return " ".join(item for item in items if isinstance(item, str))


def slug(title: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", anyascii(title).lower()))[:NAME_LENGTH].strip("_") or "policy"


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()
