"""Serve the agents over HTTP, so that other programs can drive a conversation."""
