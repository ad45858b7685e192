"""The table that maps a server's error response to a cause, and to a message that says what to do."""

import re

from ....frozen import Frozen
from ....transcripts.values import Cause
from .network import PROXY_VARIABLES

IN_STREAM = 0  # The status of an error inside a stream that began well, unless the error gives a status of its own.
BAD_REQUEST = (IN_STREAM, 400, 404, 422)
ANY_STATUS = range(600)
UNNAMED_PARAMETER = "?"  # The server refused some part of the request, and did not say which.
SAYS_UNSUPPORTED = r"(?=.*(unsupported|not support|unrecognized|unknown|extra_forbidden|not permitted|not allowed))"

CONTENT_FILTERED = "The provider's content filter stopped this{}: reword the message, or choose another model."
BUSY = "The model server is busy{}: wait a moment, then retry."
REFUSED = "The model server refused the request{}: "
REFUSED_ASK_DOCTOR = REFUSED + "`kestrel doctor` may say why."


class FailureRule(Frozen, kw_only=True):
    """How to recognize one kind of error response, and what to tell the user about it."""

    statuses: range | tuple[int, ...]
    pattern: str = ""  # A regular expression to find in the error's text, ignoring case. The default matches any text.
    cause: Cause
    message: str  # The server's own words go in place of `{}`.
    parameter: str | None = None  # The request parameter that this kind of error refuses.


# The first rule that matches wins, and the last one matches everything.
RULES = (
    FailureRule(
        statuses=(503,),
        pattern="loading",
        cause="loading",
        message="The server is still loading its model{}: wait, then retry.",
    ),
    FailureRule(
        statuses=(429,),
        pattern=r"quotaId: \S*PerDay",
        cause="refused",
        message="The day's quota is used up{}: wait for it, or raise it.",
    ),
    FailureRule(
        statuses=(402, 429),
        pattern=r"retry.?(delay|after):|(retry|try again) in|PerMinute",
        cause="busy",
        message=BUSY,
    ),
    FailureRule(
        statuses=(429,),
        pattern=r"\A(?!.*credit).*(rate_limit_exceeded|RESOURCE_EXHAUSTED)",
        cause="busy",
        message=BUSY,
    ),
    FailureRule(
        statuses=ANY_STATUS,
        pattern=r"content.(filter|policy)|requires moderation",
        cause="refused",
        message=CONTENT_FILTERED,
    ),
    FailureRule(
        statuses=(IN_STREAM, *range(400, 430)),
        pattern=r"quota|billing|credit|insufficient.(funds|balance)",
        cause="refused",
        message="The account cannot pay for this{}: check its billing.",
    ),
    FailureRule(statuses=(429,), cause="busy", message=BUSY),
    FailureRule(
        statuses=BAD_REQUEST,
        pattern=rf"\A{SAYS_UNSUPPORTED}(?=.*max_tokens.*max_completion_tokens)",
        cause="refused",
        message=REFUSED + 'give it a profile with limit_field = "max_completion_tokens".',
    ),
    FailureRule(
        statuses=BAD_REQUEST,
        pattern=rf"\A{SAYS_UNSUPPORTED}(?=.*max_completion_tokens)",
        cause="refused",
        message=REFUSED + 'set limit_field = "max_tokens" in its profile.',
    ),
    FailureRule(
        statuses=ANY_STATUS,
        pattern=r"context[ _](size|length|window)|too (long|large)|maximum (context|number of tokens)",
        cause="too_long",
        message="This is too long for the model's context{}: give it more, or leave out the oldest turns.",
    ),
    FailureRule(
        statuses=(IN_STREAM, *range(400, 501)),
        pattern=r"(not|that) support tool(s|.use|.call)|enable-auto-tool-choice|--jinja",
        cause="no_tools",
        message="This model takes no tools{}: add --tools schema, or choose another model.",
    ),
    FailureRule(
        statuses=(*BAD_REQUEST, 500),
        pattern="tool.choice",
        cause="refused",
        message=REFUSED + "take tool_choice out of its profile.",
        parameter="tool_choice",
    ),
    FailureRule(
        statuses=(*BAD_REQUEST, 500, 501),
        pattern=r"response.format|text\.format|json.schema|grammar",
        cause="refused",
        message=REFUSED_ASK_DOCTOR,
        parameter="response_format",
    ),
    FailureRule(
        statuses=BAD_REQUEST,
        pattern="temperature",
        cause="refused",
        message=REFUSED + "set no temperature in the config, and give a benchmark --temperature none.",
        parameter="temperature",
    ),
    FailureRule(
        statuses=(404,),
        pattern="model|endpoints",
        cause="not_found",
        message="The server does not have that model{}: `kestrel doctor` lists its own.",
    ),
    FailureRule(
        statuses=(404, 405),
        cause="not_found",
        message="The server has nothing at that address{}: the base URL often ends in /v1.",
    ),
    FailureRule(
        statuses=range(300, 400),
        cause="not_found",
        message="The server answered with a redirect: set the base URL to the final address.",
    ),
    FailureRule(statuses=(407,), cause="network", message=f"The proxy wants a password{{}}: check {PROXY_VARIABLES}."),
    FailureRule(statuses=(408, 503), cause="busy", message=BUSY),
    FailureRule(statuses=(400, 422), cause="refused", message=REFUSED_ASK_DOCTOR, parameter=UNNAMED_PARAMETER),
    FailureRule(statuses=range(400, 500), cause="refused", message=REFUSED_ASK_DOCTOR),
    FailureRule(statuses=ANY_STATUS, cause="server", message="The model server failed{}: look at its log, then retry."),
)


def find_rule(status: int, error_text: str) -> FailureRule:
    """Return the first rule that matches an error response."""
    status %= len(ANY_STATUS)  # Even a status beyond HTTP's range must match the last rule.
    rules_for_status = (rule for rule in RULES if status in rule.statuses)
    return next(rule for rule in rules_for_status if re.search(rule.pattern, error_text, re.IGNORECASE))
