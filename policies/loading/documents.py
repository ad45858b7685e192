"""Read a store from a folder of Markdown policies or Agent Skills. Nothing in the folder is ever run."""

import itertools
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from anyascii import anyascii
from frontmatter.default_handlers import YAMLHandler

from ..cases import STANDARD
from ..store import BUILT_IN, Policy, Store
from .files import FileError, read_text
from .questions import read_questions

MOST_POLICIES, MOST_FOLDERS = 500, 5000
NAME_LENGTH = 44  # A tool's name may have 64 characters, and puts a prefix before this one.
TOOLS = ("lookup_order", "process_refund", "escalate_to_human", "recall")
NOT_POLICIES = ("readme", "license", "licence", "changelog", "contributing", "sources")


@cache
def kestrel_supply() -> Store:
    return replace(load_store(Path(__file__).parents[1] / "supply" / "policies"), name=BUILT_IN, cases=STANDARD)


def load_store(folder: Path, reserved: Collection[str] = ()) -> Store:
    """No policy is given a `reserved` name, which an architecture has for an agent of its own."""
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder. A store is a folder of Markdown policies.")
    paths = list(itertools.islice(documents(folder), MOST_POLICIES + 1))
    if not 0 < len(paths) <= MOST_POLICIES:
        raise FileError(f"{folder} must hold from 1 to {MOST_POLICIES} policies, as NAME.md or NAME/SKILL.md.")
    policies: dict[str, Policy] = {}
    by_file: dict[str, str] = {}
    for path in paths:
        policy = read_policy(path)
        names = (policy.name if number == 1 else f"{policy.name}_{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in policies and name not in reserved)
        policies[name] = replace(policy, name=name)
        by_file.setdefault(path.stem.lower(), name)

    def named(title: str) -> str | None:
        return by_file.get(title.lower()) or (slug(title) if slug(title) in policies else None)

    sheet = next((path for path in sorted(folder.iterdir()) if path.name.lower() == "questions.csv"), None)
    cases = read_questions(sheet, named) if sheet else ()
    name = printable(folder.resolve().name)
    return Store(f"{name} (your own)" if name == BUILT_IN else name, tuple(policies.values()), cases)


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
    named = re.findall(r"\w+", f"{matter.get('allowed-tools', '')} {matter.get('tools', '')}".lower())
    label = "" if title.isascii() else f"{title}. "
    return Policy(slug(title), label + description, text, tuple(tool for tool in TOOLS if tool in named))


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
