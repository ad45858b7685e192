"""Judge a reply and explain a wrong one, from events alone."""
