"""Kestrel Supply, the made-up shop that is the default store. `store.py` puts its parts together."""
