"""The SQLite database that holds sessions, their events and benchmark runs."""
