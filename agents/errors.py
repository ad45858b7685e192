"""The errors that a user can put right, whose messages are shown as they are."""

from pathlib import Path

from ..policies.loading.files import FileError
from ..transcripts.storage.errors import UnknownSessionError


class InputError(ValueError):
    """Something that the user asked for cannot be done. The message says why."""


class ServiceError(Exception):
    """Something that Kestrel calls, such as a model's server, has failed. The message says what to do."""


class TrustDeclinedError(Exception):
    """The user chose to leave when asked whether to run the code in a folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"Nothing in {folder} was run.")


class StoreWarning(UserWarning):
    """A store's files have a mistake that does not stop the store from working."""


USER_ERRORS = (InputError, FileError, UnknownSessionError)
