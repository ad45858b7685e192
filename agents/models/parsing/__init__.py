"""Parse the tool calls, thinking and JSON that a model writes as plain text, and repair malformed tool calls."""
