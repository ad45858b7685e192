"""Grade a reply and explain a wrong one, using only the recorded events."""
