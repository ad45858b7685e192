"""Understand what people type, with no model: by likeness to example phrasings that are kept as data."""
