"""Read the tool calls, thinking and JSON that a model writes as plain text."""
