"""The fork server imports this, and so does once the work that nearly every child process would repeat."""

import gc
from importlib import import_module
from pkgutil import iter_modules

from kestrel.policies.language.recognizer import load_recognizer
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.state import State
from kestrel.transcripts.storage.event_rows import EVENT_CLASSES
from kestrel.transcripts.values import adapter
from kestrel.tui import cli

CLI_MODULES = [module.name for module in iter_modules(cli.__path__, "kestrel.tui.cli.")]

for name in (*CLI_MODULES, "support.processes", "openai.resources", "httpcore2", "typer.rich_utils"):
    import_module(name)
for stored_type in (State, *EVENT_CLASSES.values()):
    adapter(stored_type)
load_recognizer(kestrel_supply().intent_files)
gc.freeze()
