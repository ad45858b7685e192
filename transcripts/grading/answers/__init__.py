"""Typed answers, which are compared by value and unit, and never as text."""
