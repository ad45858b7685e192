"""The record of a session: its events, the state computed from them, and their storage, export and grading."""
