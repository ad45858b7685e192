"""The `check` command."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from ...agents.checking import check_store
from ...policies.numbers import count
from ...policies.store import Store
from .options import AsJson, Trust
from .output import EXIT_FAILURE, print_json, print_note, print_text

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The store's folder.")]


def check_folder(folder: Folder, trust: Trust = False, as_json: AsJson = False) -> None:
    """List all that is wrong with a store, each with its file and line. Exit with 1 if anything is."""
    store, faults = asyncio.run(check_store(folder, trust))
    if as_json:
        print_json({"errors": faults.errors, "warnings": faults.warnings, "code_was_run": not store.awaits_trust})
    else:
        for kind, messages in (("error", faults.errors), ("warning", faults.warnings)):
            for message in messages:
                print_text(f"{kind}: {message}")
        found = f"{count(len(faults.errors), 'error')} and {count(len(faults.warnings), 'warning')}"
        print_text(f"{store.name} has {describe_contents(store)}. The check found {found}.")
    if store.code and store.awaits_trust:
        print_note(f"Give --trust to run {' and '.join(store.code.programs)}, and check the tools in full.")
    if faults.errors or faults.warnings:
        raise typer.Exit(EXIT_FAILURE)


def describe_contents(store: Store) -> str:
    sizes = {
        "team": len(store.policies),
        "tool": len(store.tools or store.tool_names or ()),
        "calculation": len(store.calculations),
        "customer": len(store.customers),
        "question": len(store.cases),
        "scenario": len(store.scenario_files),
    }
    return ", ".join(count(size, noun) for noun, size in sizes.items() if size or noun == "team")
