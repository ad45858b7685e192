"""A policy is the text that one support team works from."""

import re
from functools import cached_property
from itertools import pairwise

from ..frozen import Frozen

# A fenced block of Markdown code, for use in a pattern. One that is never closed runs to the end of the text.
CODE_BLOCK = (
    r"(?ms:^[ \t]*+(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)"
    r".*?(?:(?P<closing_fence>^[ \t]*+(?P=fence)[`~]*+[ \t]*+$)|\Z))"
)
CODE_BLOCK_OR_HEADING = re.compile(rf"(?m){CODE_BLOCK}|(?P<heading>^#++ )")


class Section(Frozen):
    """One headed passage of a policy. Rules are cited and quoted by section.

    `number` tells apart the sections of a policy that have the same heading, as in `hire/Fees` and `hire/Fees (2)`.
    """

    policy: str
    heading: str
    text: str
    number: int = 1

    @property
    def id(self) -> str:
        suffix = f" ({self.number})" if self.number > 1 else ""
        return f"{self.policy}/{self.heading}{suffix}"


class Reference(Frozen):
    """A file of a skill's `references/` folder. `name` is its path from the skill's own folder."""

    name: str
    text: str


class Policy(Frozen):
    """A team's documents. Agents pick it by its `description`, and one that has it in context may call its `tools`."""

    name: str
    description: str
    text: str
    tools: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The text, split at each Markdown heading. No two sections have the same id."""
        sections: dict[str, Section] = {}
        last_numbers: dict[str, int] = {}
        for text in split_at_headings(self.text):
            heading = text.partition("\n")[0].strip("# \t")
            section = Section(self.name, heading, text, last_numbers.get(heading, 1))
            while section.id in sections:
                section = Section(self.name, heading, text, section.number + 1)
            last_numbers[heading] = section.number
            sections[section.id] = section
        return tuple(sections.values())


def split_at_headings(text: str) -> list[str]:
    """Return the passages of a Markdown text, each from one heading to the next. A line of code is not a heading."""
    starts = [match.start() for match in CODE_BLOCK_OR_HEADING.finditer(text) if match["heading"]]
    passages = (text[start:end].strip() for start, end in pairwise([0, *starts, len(text)]))
    return [passage for passage in passages if passage]
