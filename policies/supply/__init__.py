"""Kestrel Supply."""
