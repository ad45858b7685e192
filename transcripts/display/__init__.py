"""Describe turns in plain text, for the app, the command line and the exports."""
