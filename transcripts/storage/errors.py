"""The ways in which using the database can fail."""


class LogError(Exception):
    """An operation on the database failed. The message says why, and what to do."""


class DamagedError(Exception):
    """Stored data failed an integrity check."""


class BusyError(LogError):
    """Another process is in the middle of a turn in this session."""


class UnknownSessionError(LogError):
    """An id, or the start of one, matches no session or more than one."""
