"""The parts of the main screen: the live chat, and a person's oversight of it.

They are not in `widgets` because they run a conversation and open dialogs, where a widget only draws.
"""
