"""The child process of a local model: download the file if needed, and serve it until standard input closes.

It reads its options as one line of JSON on standard input. Each line that it writes to standard output is a JSON object
with one key: `progress`, `error` or `address`. It is run as a script, and imports nothing from Kestrel.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, NoReturn

# llama.cpp reports progress, notices a cancelled call and serves its other slots only between batches of the prompt.
BATCH_TOKENS = 128
CLEANUPS: list[Callable[[], None]] = []  # Run when the parent goes away.


def report(**fields: object) -> None:
    """Send one line of JSON to the parent."""
    print(json.dumps(fields), flush=True)


def fail(message: str) -> NoReturn:
    """Report an error to the parent, and exit."""
    report(error=message)
    sys.exit(1)


def exit_with_parent() -> None:
    """Wait for standard input to close, then clean up and exit. It closes however the parent ends, even `kill -9`."""
    sys.stdin.read()
    for cleanup in CLEANUPS:
        cleanup()
    os._exit(0)


def find_or_download(location: str) -> Path:
    """Return the model's file, given its path or its OWNER/REPO/FILE on Hugging Face."""
    if Path(location).is_file():
        return Path(location)
    if location.count("/") < 2 or location.startswith(("/", ".", "~")):
        fail(f"There is no file {PurePath(location).name}: give local/PATH.gguf, or local/OWNER/REPO/FILE for the hub.")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import try_to_load_from_cache

    owner, repository_name, filename = location.split("/", 2)
    repository = f"{owner}/{repository_name}"
    try:
        cached_path = try_to_load_from_cache(repository, filename)
        return Path(cached_path if isinstance(cached_path, str) else download(repository, filename))
    except Exception as error:
        fail(f"Could not download {location}: {explain_download_error(error)}.")


def download(repository: str, filename: str) -> str:
    """Download a file into Hugging Face's cache, reporting progress, and return its path."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    size = get_hf_file_metadata(hf_hub_url(repository, filename)).size or 0
    size_label = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    message = f"Downloading {PurePath(filename).name} ({size_label}) from Hugging Face"
    report(progress=[message, 0, size])
    remove_partial_download_on_exit(repository)

    class ProgressReporter(tqdm):  # type: ignore[misc]
        """A progress bar that reports to the parent instead of drawing itself."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=False)

        def display(self, *arguments: Any, **options: Any) -> None:
            report(progress=[message, self.n, size])

    return str(hf_hub_download(repository, filename, tqdm_class=ProgressReporter))


def remove_partial_download_on_exit(repository: str) -> None:
    """Register a cleanup that deletes any of the repository's incomplete files that appear after this call.

    The library cannot resume a download, so the part left by an interrupted one would only fill the disk.
    """
    from huggingface_hub import constants

    blobs = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    existing_files = set(blobs.glob("*.incomplete"))

    def remove_new_files() -> None:
        for path in set(blobs.glob("*.incomplete")) - existing_files:
            path.unlink(missing_ok=True)

    CLEANUPS.append(remove_new_files)


def explain_download_error(error: Exception) -> str:
    """Return why a download failed and what to do, worded to follow a colon."""
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    if status in (401, 403):
        return "the hub refused it. Check the name and, for a gated model, accept its terms and set HF_TOKEN"
    if status == 404:
        return "the hub has no such file. Check the name"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return error.strerror.lower()
    return "the connection failed or broke off. Check the network, then retry"


def require_gguf(path: Path) -> None:
    """Exit with an error unless the file can be read and is in GGUF format."""
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                fail(f"{path.name} is not a GGUF file: choose a model that has been converted for llama.cpp.")
    except OSError as error:
        fail(f"Cannot read {path.name}: {error.strerror}.")


def serve(path: Path, key: str, context: int, slots: int) -> None:
    """Load the model and serve it on a free loopback port, with `context` tokens for each slot. This never returns."""
    require_gguf(path)
    report(progress=[f"Loading {path.name}", 0, 0])
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.api_keys = [key]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.n_ctx = context * slots
    params.n_parallel = slots
    params.kv_unified = False
    params.n_batch = BATCH_TOKENS
    server = xllamacpp.Server(params)
    report(address=server.listening_address)
    threading.Event().wait()


def main() -> None:
    options = json.loads(sys.stdin.readline())
    threading.Thread(target=exit_with_parent, daemon=True).start()
    path = find_or_download(options["location"])
    serve(path, options["key"], options["context"], options["slots"])


if __name__ == "__main__":
    main()
