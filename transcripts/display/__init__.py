"""Plain text about turns, shared by the app, the command line and the exports."""
