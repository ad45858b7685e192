"""Read a file that a user wrote, and name it in any error."""

from pathlib import Path

SIZE_LIMIT = 10**6


class FileError(ValueError):
    """A store, a scenario or a persona cannot be read. The message names the file and the cause."""


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file, without any byte order mark. Raise FileError if it cannot be read."""
    try:
        if not path.is_file():
            raise FileError(f"{path} is not a file that can be read.")
        if path.stat().st_size > SIZE_LIMIT:
            raise FileError(f"{path} is over the limit of 1 MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None


def toml_files(folder: Path) -> tuple[Path, ...]:
    """Return the TOML files in a folder, which need not exist, without hidden ones."""
    return tuple(path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".toml")
