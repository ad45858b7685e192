"""Widgets draw state."""
