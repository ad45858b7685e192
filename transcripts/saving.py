"""Write a file whole or not at all."""

import os
from pathlib import Path


def save(content: str, path: Path, overwrite: bool, mode: int = 0o666) -> None:
    """A disk that fills partway leaves what was there. Raises FileExistsError unless asked to overwrite."""
    if os.path.lexists(path) and not overwrite:
        raise FileExistsError(path)
    if path.exists() and not path.is_file():  # A pipe or a device is written to, and must not be replaced.
        path.write_bytes(content.encode())
        return
    target = path.resolve()
    draft = target.with_name(f".kestrel-{os.getpid()}.tmp")
    try:
        draft.touch(target.stat().st_mode if target.exists() else mode)
        draft.write_bytes(content.encode())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
