"""Role-play: a simulated customer chats with an architecture or a person, and the result is scored."""
