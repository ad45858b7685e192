"""Simulated customers: how they talk, a whole scenario played out, and its scorecard."""
