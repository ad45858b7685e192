"""Workarounds for Textual. Each module says which test or measure needs it."""
