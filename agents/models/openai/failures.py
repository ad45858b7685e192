"""Turn a server's failure into a typed cause and one sentence with the advice.

The sentence goes into transcripts that people share, so it holds neither the key nor the address.
"""

import json
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from ....transcripts.events import storable
from ....transcripts.values import Cause, Usage
from ..profiles import Profile
from ..protocol import ModelError
from .network import PROXY_VARIABLES, uses_proxy

BROKE_OFF = "The model server broke off in mid-reply: check that it is still running, then retry."
FILTERED = "The provider's content filter stopped this{}: reword the message, or choose another model."
BUSY = "The model server is busy{}: wait a moment, then retry."
REFUSED = "The model server refused the request{}: "
QUOTED_LENGTH = 200
UNNAMED_PARAMETER = "?"  # The server refused some part of the request, and did not say which.


@dataclass(frozen=True)
class Rule:
    """The cause and the sentence for a failure with one of these statuses and these words in its body.

    `parameter` is the part of the request that such a failure refuses.
    """

    statuses: range | tuple[int, ...]
    words: str
    cause: Cause
    sentence: str
    parameter: str | None = None


IN_STREAM = 0  # The status of an error inside a stream that began well, unless the error gives one.
BAD_REQUEST = (IN_STREAM, 400, 404, 422)
ANY = range(600)
UNKNOWN = r"(?=.*(unsupported|not support|unrecognized|unknown|extra_forbidden|not permitted|not allowed))"
# The first rule that fits names the cause.
RULES = (
    Rule((503,), "loading", "loading", "The server is still loading its model{}: wait, then retry."),
    Rule((429,), r"quotaId: \S*PerDay", "refused", "The day's quota is used up{}: wait for it, or raise it."),
    Rule((402, 429), r"retry.?(delay|after):|(retry|try again) in|PerMinute", "busy", BUSY),
    Rule((429,), r"\A(?!.*credit).*(rate_limit_exceeded|RESOURCE_EXHAUSTED)", "busy", BUSY),
    Rule(ANY, r"content.(filter|policy)|requires moderation", "refused", FILTERED),
    Rule(
        (IN_STREAM, *range(400, 430)),
        r"quota|billing|credit|insufficient.(funds|balance)",
        "refused",
        "The account cannot pay for this{}: check its billing.",
    ),
    Rule((429,), "", "busy", BUSY),
    Rule(
        BAD_REQUEST,
        rf"\A{UNKNOWN}(?=.*max_tokens.*max_completion_tokens)",
        "refused",
        REFUSED + 'give it a profile with limit_field = "max_completion_tokens".',
    ),
    Rule(
        BAD_REQUEST,
        rf"\A{UNKNOWN}(?=.*max_completion_tokens)",
        "refused",
        REFUSED + 'set limit_field = "max_tokens" in its profile.',
    ),
    Rule(
        ANY,
        r"context[ _](size|length|window)|too (long|large)|maximum (context|number of tokens)",
        "too_long",
        "This is too long for the model's context{}: give it more, or leave out the oldest turns.",
    ),
    Rule(
        (IN_STREAM, *range(400, 501)),
        r"(not|that) support tool(s|.use|.call)|enable-auto-tool-choice|--jinja",
        "no_tools",
        "This model takes no tools{}: add --tools schema, or choose another model.",
    ),
    Rule(
        (*BAD_REQUEST, 500), "tool.choice", "refused", REFUSED + "take tool_choice out of its profile.", "tool_choice"
    ),
    Rule(
        (*BAD_REQUEST, 500, 501),
        r"response.format|text\.format|json.schema|grammar",
        "refused",
        REFUSED + "`kestrel doctor` may say why.",
        "response_format",
    ),
    Rule(
        BAD_REQUEST,
        "temperature",
        "refused",
        REFUSED + "set no temperature in the config, and give a benchmark --temperature none.",
        "temperature",
    ),
    Rule(
        (404,), "model|endpoints", "not_found", "The server does not have that model{}: `kestrel doctor` lists its own."
    ),
    Rule((404, 405), "", "not_found", "The server has nothing at that address{}: the base URL often ends in /v1."),
    Rule((407,), "", "network", f"The proxy wants a password{{}}: check {PROXY_VARIABLES}."),
    Rule((408, 503), "", "busy", BUSY),
    Rule((400, 422), "", "refused", REFUSED + "`kestrel doctor` may say why.", UNNAMED_PARAMETER),
    Rule(range(400, 500), "", "refused", REFUSED + "`kestrel doctor` may say why."),
    Rule(ANY, "", "server", "The model server failed{}: look at its log, then retry."),
)


def explain(error: Exception, profile: Profile, key: str, begun: bool) -> ModelError:
    """Explain an exception from the client. `begun` says whether any of the reply had arrived."""
    import openai

    if isinstance(error, TimeoutError) and begun:
        return ModelError("stalled", "The reply stalled: check that the server is not overloaded, then retry.")
    if isinstance(error, TimeoutError):
        return ModelError("timeout", "The server did not answer in time: check that it is not overloaded, then retry.")
    if isinstance(error, openai.APIStatusError):
        wait = retry_after(error.response.headers.get("retry-after", ""))
        return refusal(error.status_code, error.body, profile, key, wait)
    return ModelError("broken", BROKE_OFF) if begun else connection_failure(error, profile)


def connection_failure(error: Exception, profile: Profile) -> ModelError:
    chain = list(causes(error))
    for cause in chain:
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = re.sub(r",.*|\.$", "", getattr(cause, "verify_message", None) or "it failed verification")
            advice = "check the address, or set SSL_CERT_FILE to the certificate of the authority that signed it"
            return ModelError("network", f"The server's certificate is not trusted ({reason}): {advice}.")
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError | ssl.SSLEOFError):
            return ModelError("network", "No secure connection could be made: check whether the base URL is http://.")
    if not any(type(cause).__name__.startswith(("Connect", "Proxy")) for cause in chain[1:2]):
        return ModelError("broken", BROKE_OFF)
    if uses_proxy(profile.base_url):
        advice = f"check {PROXY_VARIABLES}, or add the server to NO_PROXY"
        return ModelError("unreachable", f"The model server cannot be reached through the proxy: {advice}.")
    return ModelError(
        "unreachable", "The model server cannot be reached: start it or correct the base URL, then retry."
    )


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def refusal(status: int, body: object, profile: Profile, key: str, wait: float | None = None) -> ModelError:
    """Explain an error that a server sent. `wait` is from its Retry-After header."""
    words = complaint(body, key)
    if status == IN_STREAM and isinstance(body, dict) and str(body.get("code")) in map(str, range(400, 600)):
        status = int(body["code"])
    forbidden = status == 403 and (not words or "key" in words.lower())
    if status == 401 or forbidden or re.search("valid api key|api key not valid", words, re.IGNORECASE):
        advice = f"set {profile.key_variable} to a valid one" if profile.key_variable else "give it one in a profile"
        return ModelError("key", f"The model server refused the key: {advice} and start again.")
    evidence = " ".join([words[:2000], *labels(body), "" if wait is None else "Retry-After:"])
    rule = next(one for one in RULES if status % 600 in one.statuses and re.search(one.words, evidence, re.IGNORECASE))
    delay = re.search(r"(?:retryDelay:|retry in|try again in) (\d{1,9}(?:\.\d+)?)s", evidence)
    if wait is None and delay:
        wait = float(delay[1])
    quoted = f" ({words[:QUOTED_LENGTH].rstrip('.')})" if words else ""
    return ModelError(rule.cause, rule.sentence.format(quoted), wait, parameter=rule.parameter)


def failure_at_finish(reason: str, usage: Usage | None) -> ModelError | None:
    """Return the failure that a finish reason stands for, if it stands for one."""
    reason = reason.lower()
    if "malformed_function_call" in reason:
        text = "The model wrote a tool call that its provider could not read: retry, or add --tools schema."
        return ModelError("server", text, usage=usage)
    if reason.startswith("content_filter"):
        return ModelError("refused", FILTERED.format(""), usage=usage)
    if reason.startswith(("error", "abort", "cancelled", "insufficient_system_resource")):
        return ModelError("broken", BROKE_OFF, usage=usage)
    return None


def complaint(body: object, key: str) -> str:
    """Return the server's own words, if it gave any. An HTML page is not words."""
    while isinstance(body := unwrapped(body), dict):
        metadata = body.get("metadata")
        provider_error = metadata.get("raw") if isinstance(metadata, dict) else None  # From OpenRouter.
        located = f"{body['loc']} {body.get('msg')}" if "loc" in body else None  # From a server built on Pydantic.
        body = provider_error or body.get("message") or body.get("error") or body.get("detail") or located
    words = storable(str(body or ""))
    words = " ".join((words.replace(key, "[key]") if len(key) > 3 else words).split())
    return "" if words.startswith("<") else words


def labels(body: object) -> Iterator[str]:
    """Yield the fields that classify an error, from any depth of its body."""
    body = decoded(body)
    if isinstance(body, list):
        yield from (label for entry in body for label in labels(entry))
    for name, value in body.items() if isinstance(body, dict) else ():
        if name in ("code", "status", "type", "param", "quotaId", "retryDelay"):
            yield f"{name}: {str(value)[:QUOTED_LENGTH]}"
        yield from labels(value)


def unwrapped(body: object) -> object:
    """Gemini sends its error in a list."""
    body = decoded(body)
    return body[0] if isinstance(body, list) and body else body


def decoded(body: object) -> object:
    """A gateway may pass its provider's error on as JSON inside a string."""
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(body)
    return body


def retry_after(header: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None
