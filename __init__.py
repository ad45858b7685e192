"""Kestrel: a flight simulator for customer-support agents."""
