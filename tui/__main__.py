"""`python -m kestrel.tui` is the `kestrel` command."""

from .cli import main

main()
