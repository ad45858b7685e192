"""The child process of a local model: fetch the file if need be, and serve it until standard input closes.

It takes its orders as one line of JSON, and reports in lines of JSON. It imports nothing of Kestrel's.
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
TIDYING: list[Callable[[], None]] = []


def report(**news: object) -> None:
    print(json.dumps(news), flush=True)


def fail(text: str) -> NoReturn:
    report(error=text)
    sys.exit(1)


def end_with_parent() -> None:
    """The pipe closes however the parent ends, `kill -9` included."""
    sys.stdin.read()
    for tidy in TIDYING:
        tidy()
    os._exit(0)


def fetch(where: str) -> Path:
    parts = where.split("/", 2)
    if Path(where).is_file():
        return Path(where)
    if len(parts) < 3 or where.startswith(("/", ".", "~")):
        fail(f"There is no file {PurePath(where).name}: give local/PATH.gguf, or local/OWNER/REPO/FILE for the hub.")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import try_to_load_from_cache

    repository, name = "/".join(parts[:2]), parts[2]
    try:
        cached = try_to_load_from_cache(repository, name)
        return Path(cached if isinstance(cached, str) else download(repository, name))
    except Exception as error:
        fail(f"Could not download {where}: {cure(error)}.")


def download(repository: str, name: str) -> str:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    size = get_hf_file_metadata(hf_hub_url(repository, name)).size or 0
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    text = f"Downloading {PurePath(name).name} ({amount}) from Hugging Face"
    report(progress=[text, 0, size])

    # The library cannot resume a download, so the part left by a stopped one would only fill the disk.
    blobs = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    others = set(blobs.glob("*.incomplete"))

    def remove_the_part() -> None:
        for part in set(blobs.glob("*.incomplete")) - others:
            part.unlink(missing_ok=True)

    TIDYING.append(remove_the_part)

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=False)

        def display(self, *arguments: Any, **options: Any) -> None:
            report(progress=[text, self.n, size])

    return str(hf_hub_download(repository, name, tqdm_class=Reporter))


def cure(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403):
        return "the hub refused it. Check the name and, for a gated model, accept its terms and set HF_TOKEN"
    if status == 404:
        return "the hub has no such file. Check the name"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return error.strerror.lower()
    return "the connection failed or broke off. Check the network, then retry"


def serve(path: Path, key: str, context: int, slots: int) -> None:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                fail(f"{path.name} is not a GGUF file: choose a model that has been converted for llama.cpp.")
    except OSError as error:
        fail(f"Cannot read {path.name}: {error.strerror}.")
    report(progress=[f"Loading {path.name}", 0, 0])
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.api_keys = str(path), [key]
    params.hostnames, params.port, params.ui = ["127.0.0.1"], 0, False
    params.n_ctx, params.n_parallel, params.kv_unified = context * slots, slots, False
    params.n_batch = BATCH_TOKENS
    server = xllamacpp.Server(params)
    report(address=server.listening_address)
    threading.Event().wait()


if __name__ == "__main__":
    orders = json.loads(sys.stdin.readline())
    threading.Thread(target=end_with_parent, daemon=True).start()
    serve(fetch(orders.pop("where")), **orders)
