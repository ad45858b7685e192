"""Modal dialogs, each of which closes with the user's choice."""
