"""Whatever answers a request: a server, or the offline reader."""
