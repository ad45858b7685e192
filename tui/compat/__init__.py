"""Workarounds for faults in Textual, with a module for each.

Each module's docstring describes the fault and names the test or the measure that fails without the workaround. After
upgrading Textual, switch each one off in turn, and delete those that nothing misses.
"""
