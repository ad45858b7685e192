"""The engine that runs a turn: the conversation, the agent loop, model calls and their limits."""
