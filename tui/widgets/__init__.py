"""The widgets that screens are built from. Each draws a session's state, whether it is live or replayed."""
