"""Import an Inspect log in its `.eval` form, which is a zip archive with a JSON file for each sample."""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from .....frozen import replace
from ...errors import FormatError, NamedPlace, read_each
from ...input_file import MAX_BYTES, OVER_THE_LIMIT, InputFile, decode
from ...json_values import Value, parse_documents
from ..conversation import Conversation
from .reader import read_sample

# Inspect compresses with Zstandard, which the standard library reads only from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ZIP_SIGNATURE = b"PK\x03\x04"
HEADERS = ("header.json", "_journal/start.json")  # A run that has not finished has only the second.
# A sample is one file or, if `inspect log convert-chunked` has been run, a folder.
SAMPLE_NAME = re.compile(r"samples/(?P<id>.*)_epoch_(?P<epoch>\d{1,9})(?P<chunked>/sample)?\.json", re.DOTALL)
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
# zipfile unpacks all of each piece that it reads, so small pieces bound the memory if a stated size is false.
PIECE_BYTES = 4096


def recognise(file: InputFile) -> bool:
    return file.head.startswith(ZIP_SIGNATURE)


def read(file: InputFile) -> Iterator[Conversation | FormatError]:
    """Yield a conversation for each sample, unpacking one at a time."""
    with unpacking():
        archive = zipfile.ZipFile(file.stream)
    with archive:
        names = set(archive.namelist())
        header = next((name for name in HEADERS if name in names), None)
        if header is None:
            raise FormatError(
                "it is a zip archive, but not an Inspect log. Unpack it or, if it is a workbook, save it as CSV"
            )
        with naming(header):
            run = read_json(archive, header).get("eval")
        samples = sorted(filter(None, map(SAMPLE_NAME.fullmatch, names)), key=sample_order)
        if not samples:
            raise FormatError("this Inspect log has no samples")
        yield from read_each(partial(read_member, archive, run), samples)


def sample_order(name: re.Match[str]) -> tuple[int, str, str]:
    """Return what samples are sorted by, which is their epoch and then their id, with numbers in numerical order."""
    return int(name["epoch"]), name["id"].zfill(20) if name["id"].isdigit() else name["id"], name.string


def read_member(archive: zipfile.ZipFile, run: Value, name: re.Match[str]) -> Conversation:
    with naming(name.string) as place:
        if name["chunked"]:
            raise FormatError("this sample is stored in chunks. Import the log that it was converted from")
        return replace(read_sample(run, read_json(archive, name.string)), place=place)


def read_json(archive: zipfile.ZipFile, name: str) -> Value:
    """Return the JSON in one of an archive's files, or raise FormatError if that would unpack to over `MAX_BYTES`."""
    member = archive.getinfo(name)
    if member.file_size > MAX_BYTES:
        raise FormatError(f"{OVER_THE_LIMIT} when unpacked")
    if member.compress_type not in METHODS:
        raise FormatError("it is compressed in a way that Inspect does not use")
    with unpacking(), archive.open(member) as stream:
        content = b"".join(iter(partial(stream.read, PIECE_BYTES), b""))
    for document in parse_documents(decode(content)):
        return document
    raise FormatError("it is empty")


@contextmanager
def naming(member_name: str) -> Iterator[NamedPlace]:
    """Add the name of a file in the archive to any FormatError."""
    place = NamedPlace(member_name[:200])
    try:
        yield place
    except FormatError as error:
        raise place.error(str(error)) from None


@contextmanager
def unpacking() -> Iterator[None]:
    """Raise FormatError in place of any of the errors that zipfile raises for a damaged archive."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        ZstdError,
        zlib.error,
        EOFError,
        OSError,
        OverflowError,
        RuntimeError,
        ValueError,
    ) as error:
        raise FormatError(f"the zip archive is damaged or incomplete ({str(error)[:200]})") from None
