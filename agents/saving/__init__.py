"""Save a turn of a chat as a question or a scenario of the user's own store."""
