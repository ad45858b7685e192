"""Kestrel Supply's calculator, for use in your own Python code. Kestrel itself uses `Store.calculator`."""

from .supply.calculator import calculate

__all__ = ["calculate"]
