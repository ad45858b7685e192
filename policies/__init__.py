"""Stores: the interface that every store has, the code that loads one, and Kestrel Supply."""
