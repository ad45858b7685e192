"""The engine: conversations, the agent loop, architectures and models."""
