"""Turn a server's failure into a typed cause and one sentence with the cure.

The sentence goes into transcripts that people share, so it holds neither the key nor the address.
"""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ...transcripts.events import storable
from ...transcripts.values import Cause
from .profiles import Profile
from .protocol import ModelError

BROKE_OFF = "The model server broke off in mid-reply: check that it is still running, then retry."
# The first row that fits names the cause: some statuses, and words in the server's complaint.
CURES: tuple[tuple[range, str, Cause, str], ...] = (
    (range(503, 504), "loading", "loading", "The server is still loading its model{}: wait, then retry."),
    (
        range(402, 430),
        "(quota|billing|credit)(?!.*retry in)",
        "refused",
        "The account cannot pay for this{}: check its billing.",
    ),
    (range(429, 430), "", "busy", "The model server is busy{}: wait a moment, then retry."),
    (
        range(600),
        r"context[ _](size|length|window)|too (long|large)|maximum (context|number of tokens)",
        "too_long",
        "This is too long for the model's context{}: give it more, or leave out the oldest turns.",
    ),
    (range(400, 500), "not support tool", "no_tools", "This model takes no tools{}: choose another, or use single."),
    (range(404, 405), "model", "not_found", "The server does not have that model{}: `kestrel doctor` lists its own."),
    (range(404, 406), "", "not_found", "The server has nothing at that address{}: the base URL often ends in /v1."),
    (range(503, 504), "", "busy", "The model server is busy{}: wait a moment, then retry."),
    (range(400, 500), "", "refused", "The model server refused the request{}: `kestrel doctor` may say why."),
    (range(600), "", "server", "The model server failed{}: look at its log, then retry."),
)


def explain(error: Exception, profile: Profile, key: str, begun: bool) -> ModelError:
    import openai

    if isinstance(error, TimeoutError) and begun:
        return ModelError("stalled", "The reply stalled: check that the server is not overloaded, then retry.")
    if isinstance(error, TimeoutError):
        return ModelError("timeout", "The server did not answer in time: check that it is not overloaded, then retry.")
    if isinstance(error, openai.APIStatusError):
        wait = retry_after(error.response.headers.get("retry-after", ""))
        return refusal(error.status_code, error.body, profile, key, wait)
    if not begun and type(error.__cause__).__name__.startswith(("Connect", "Proxy")):
        cure = "start it or correct the base URL, then retry"
        return ModelError("unreachable", f"The model server cannot be reached: {cure}.")
    return ModelError("broken", BROKE_OFF)


def refusal(status: int, body: object, profile: Profile, key: str, wait: float | None = None) -> ModelError:
    words = complaint(body, key)
    forbidden = status == 403 and (not words or "key" in words.lower())
    if status == 401 or forbidden or re.search("valid api key|api key not valid", words, re.IGNORECASE):
        cure = f"set {profile.key_variable} to a valid one" if profile.key_variable else "give it one in a profile"
        return ModelError("key", f"The model server refused the key: {cure} and start again.")
    return failure(status, words, wait)


def failure(status: int, words: str, wait: float | None = None) -> ModelError:
    """A status of 0 is an error inside a stream that began well."""
    said = f" ({words[:200].rstrip('.')})" if words else ""
    fits = (row for row in CURES if status % 600 in row[0] and re.search(row[1], words, re.IGNORECASE))
    _, _, cause, sentence = next(row for row in fits if wait is None or row[2] != "refused" or status != 429)
    return ModelError(cause, sentence.format(said), wait)


def complaint(body: object, key: str) -> str:
    """The server's own words, if it gave any. An HTML page is not words."""
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict):
        body = body.get("message") or body.get("error") or body.get("detail")
    words = storable(str(body or ""))
    words = " ".join((words.replace(key, "[key]") if len(key) > 3 else words).split())
    return "" if words.startswith("<") else words


def retry_after(header: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None
