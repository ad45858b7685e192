"""The full screens. Each wires widgets together, and `chat.py` is the main one, from which the others are opened."""
