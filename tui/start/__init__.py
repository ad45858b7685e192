"""How `kestrel` opens: the message box first, and the engine behind it."""
