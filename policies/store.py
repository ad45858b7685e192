"""A store is the company that the agents work for: its policies, tools, customers and test cases.

The engine, the grader and the screens know a store only through this interface.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ..frozen import Frozen
from .calculation import Calculator
from .cases import Case, CaseGenerator, CodingTask
from .customers import Customer
from .policy import Policy, Section
from .settings import ServerSettings, ToolSettings
from .tools import StoreTool

# Tools that Kestrel supplies, and that any store's policies may name. `recall` searches a customer's earlier chats.
ESCALATE = "escalate_to_human"
COMMON_TOOLS = (ESCALATE, "recall")


class Code(Frozen):
    """What a store's `folder` would have Kestrel run, as `programs` in words and as a `digest` of their content."""

    folder: Path
    programs: tuple[str, ...]
    digest: str


@dataclass(frozen=True, eq=False)
class Store:
    """A company that agents work for. Only its name and its policies are required."""

    name: str
    policies: tuple[Policy, ...]
    # The company's own instructions, which go into every agent's system prompt.
    instructions: str = ""
    currency: str | None = None
    today: date | None = None
    # Where a user's store is, if it has a store.toml.
    folder: Path | None = None
    # What that folder would run. While it `awaits_trust`, the store has no tools and no servers.
    code: Code | None = None
    awaits_trust: bool = False
    tools: tuple[StoreTool, ...] = ()
    # The functions that work out a figure from the facts on a form. No agent is offered them as tools.
    calculations: tuple[StoreTool, ...] = ()
    # The MCP servers that have more tools, and what store.toml says of each tool, both by name.
    servers: Mapping[str, ServerSettings] = field(default_factory=dict)
    tool_settings: Mapping[str, ToolSettings] = field(default_factory=dict)
    # The name of every tool, even an untrusted one, or None if only running the code can tell.
    tool_names: tuple[str, ...] | None = None
    # The records that every session starts with.
    records: Mapping[str, Any] = field(default_factory=dict)
    customers: Mapping[str, Customer] = field(default_factory=dict)
    # Questions whose answers are known, and a maker of more.
    cases: tuple[Case, ...] = ()
    case_generator: CaseGenerator | None = None
    # For the benchmark in which agents write the policies as code.
    coding_task: CodingTask | None = None
    # The files for role-play, which are read only when it begins.
    scenario_files: tuple[Path, ...] = ()
    persona_files: tuple[Path, ...] = ()
    # What customers ask for, and how the offline model answers it.
    intent_files: tuple[Path, ...] = ()
    # The policies as code, which gives the right answer to a question.
    calculator: Calculator | None = None
    # Messages to offer on the empty screen.
    starters: tuple[str, ...] = ()
    # Messages for the offline model to suggest when it does not understand.
    examples: tuple[str, ...] = ()
    # Problems that were found in the store's files and did not stop it from loading.
    warnings: tuple[str, ...] = ()

    @cached_property
    def teams(self) -> tuple[str, ...]:
        """The names of the policies. Architectures treat each policy as one support team, such as "returns"."""
        return tuple(policy.name for policy in self.policies)

    @cached_property
    def sections(self) -> dict[str, Section]:
        """Every policy's sections, by id."""
        return {section.id: section for policy in self.policies for section in policy.sections}

    @cached_property
    def cases_by_id(self) -> dict[str | None, Case]:
        return {case.id: case for case in self.cases}

    @cached_property
    def cases_by_words(self) -> dict[tuple[str, ...], Case]:
        return {case.asked_words: case for case in self.cases}

    @cached_property
    def records_json(self) -> bytes:
        """The records as JSON, from which each session makes its own copy."""
        return to_json(self.records, inf_nan_mode="null")

    @cached_property
    def policies_by_name(self) -> dict[str, Policy]:
        return {policy.name: policy for policy in self.policies}

    def policy(self, name: str) -> Policy:
        return self.policies_by_name[name]

    def find_tool(self, name: str) -> StoreTool | None:
        """Return one of the store's own tools, by a name in any letter case."""
        return next((tool for tool in self.tools if tool.name.lower() == name.lower()), None)

    def find_customer(self, id: str) -> Customer | None:
        """Return a customer by an id in any letter case."""
        id = id.strip()
        matches = (customer for key, customer in self.customers.items() if key.casefold() == id.casefold())
        return self.customers.get(id) or next(matches, None)

    def find_case(self, id: str) -> Case | None:
        """Return one of the store's cases, or a generated one. The id is case-insensitive."""
        id = id.strip().lower()
        if id in self.cases_by_id or not self.case_generator:
            return self.cases_by_id.get(id)
        return self.case_generator.generated_case(id)
