"""Open users' stores: from their folders, if their code is trusted, or from what a session recorded of them."""

import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from inspect import Parameter
from pathlib import Path
from typing import Literal

from pydantic import PydanticUserError

from ..frozen import replace
from ..policies.default import DEFAULT_STORE_NAME, open_store
from ..policies.loading.faults import Faults
from ..policies.loading.folder import TOOLS_FILE
from ..policies.loading.tools import locate_tool
from ..policies.policy import Policy
from ..policies.store import Code, Store
from ..policies.tools import StoreTool
from ..transcripts.events import StoreOpened
from ..transcripts.storage.session import Session
from .architectures import reserved_names, reserved_tool_names
from .engine.store_tools import as_tool
from .errors import StoreWarning
from .forms import form_for
from .trust import UntrustedError, is_trusted, remember_trust

# The value of --store that asks for the default store.
DEFAULT_STORE_OPTION = DEFAULT_STORE_NAME.lower().replace(" ", "-")


@dataclass
class Stores:
    """Reads each folder once.

    `code_policy` says what to do with a folder's code. `ask` runs what was trusted before, and raises UntrustedError
    for anything else. `skip` goes without it. `run` trusts the first code that is found, and then becomes `ask`.
    """

    code_policy: Literal["run", "skip", "ask"] = "ask"
    by_folder: dict[Path | None, Store] = field(default_factory=dict)

    def open(self, folder: Path | None) -> Store:
        """Return the store in a folder, or the default one."""
        return self.by_folder.get(folder) or self.reload(folder)

    def reload(self, folder: Path | None) -> Store:
        """Read a folder again. Each mistake that does not stop its store is issued as a StoreWarning."""
        own_folder = None if folder and names_default_store(folder) else folder
        store = open_store(own_folder, reserved_names() if own_folder else (), self.may_run)
        if store.folder:
            Faults(list(tool_errors(store))).raise_first_error()
        for warning in store.warnings:
            warnings.warn(warning, StoreWarning, stacklevel=1)
        self.by_folder[folder] = store
        return store

    def may_run(self, code: Code) -> bool:
        """Apply the policy to a folder's code, and return whether to run it."""
        if self.code_policy == "run":
            remember_trust(code)
            self.code_policy = "ask"
        if self.code_policy == "ask" and not is_trusted(code):
            raise UntrustedError(code)
        return self.code_policy != "skip"

    def of_session(self, session: Session) -> Store:
        """Return a session's store, with the policies and the prompt that it recorded.

        The rest comes from the store's folder, if this computer's database says where that is.
        """
        is_default = has_default_store(session)
        if is_default and not session.state.has_instructions:
            return self.open(None)  # This spares reading the whole log.
        recorded = session.history.store
        if recorded is None or not recorded.policies:
            return self.open(None)
        if is_default:
            return replace(self.open(None), instructions=recorded.instructions)
        folder = Path(session.entry.folder) if session.entry.folder else None
        if folder and not folder.is_dir():
            warnings.warn(describe_lost_folder(folder), StoreWarning, stacklevel=1)
            folder = None
        return as_recorded(self.open(folder) if folder else Store(recorded.name, ()), recorded)


def has_default_store(session: Session) -> bool:
    return session.state.store == DEFAULT_STORE_NAME


def names_default_store(folder: Path) -> bool:
    """Return whether a value of --store is the default store's name. A real folder of that name outranks it."""
    is_its_name = folder.name.lower().replace(" ", "-") == DEFAULT_STORE_OPTION
    return is_its_name and not folder.exists() and folder.resolve().parent == Path.cwd()


def describe_lost_folder(folder: Path | str) -> str:
    return f"{folder} is gone, so the agents have none of its tools. Give its new place as --store."


def as_recorded(store: Store, recorded: StoreOpened) -> Store:
    """Return a store with the name, the policies and the instructions that a session recorded."""
    references = {policy.name: policy.references for policy in store.policies}
    policies = tuple(Policy(**vars(policy), references=references.get(policy.name, ())) for policy in recorded.policies)
    if (store.name, store.policies, store.instructions) == (recorded.name, policies, recorded.instructions):
        return store
    return replace(store, name=recorded.name, policies=policies, instructions=recorded.instructions)


def tools_file(store: Store) -> Path:
    """Return the tools.py of a user's store that has one."""
    assert store.folder is not None
    return next(path for path in store.folder.iterdir() if path.name.lower() == TOOLS_FILE)


def tool_errors(store: Store) -> Iterator[str]:
    """Yield an error for each tool that cannot be offered to a model."""
    for tool in (*store.tools, *store.calculations):
        fault = fault_of(tool)
        if not fault and tool in store.calculations:
            fault = fault_of_calculation(tool)
        if fault:
            yield f"{locate_tool(tool, tools_file(store))}: {fault}."


def fault_of(tool: StoreTool) -> str | None:
    """Say why a tool cannot be offered to a model, if it cannot."""
    if tool.name in reserved_tool_names():
        return f"Kestrel has a tool of its own named {tool.name}. Rename yours"
    kinds = {parameter.kind for parameter in inspect.signature(tool.function).parameters.values()}
    if Parameter.POSITIONAL_ONLY in kinds:
        return f"{tool.name} has a positional-only parameter, and Kestrel passes each one by its name"
    if not tool.schema and kinds == {Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD}:
        return f"{tool.name} takes only *args and **kwargs. If a decorator hides its parameters, use functools.wraps"
    try:
        as_tool(tool)
    except NameError as error:
        return f"a type of {tool.name} is not defined when the file runs: {error}"
    except (PydanticUserError, TypeError, ValueError):
        return f"{tool.name} has a parameter whose type JSON cannot hold. If it is not a tool, begin its name with _"
    return None


def fault_of_calculation(calculation: StoreTool) -> str | None:
    """Say why no form can be made for one of the calculator's functions, if none can."""
    if calculation.schema:
        return f"{calculation.name} is in the calculator, whose forms are made from types. Take it out of TOOLS"
    if not calculation.function.__doc__:
        return f"{calculation.name} is in the calculator, and needs a docstring that says which figure it gives"
    try:
        form_for(calculation)
    except ValueError as error:
        return f"{calculation.name} is in the calculator, and {error}"
    return None
