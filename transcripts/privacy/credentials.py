"""Mask anybody's key, which is known by its issuer's shape or by the name that it is presented under.

Masking cannot be turned off or undone, so a value must also look random. Words joined by hyphens do not.
"""

import re

from .keys import LONG_KEY_LENGTH, MASK, is_placeholder

LONG_RUN_LENGTH = 16
UUID_LENGTH = 36
RUN = re.compile("[A-Za-z0-9]+")
# Where a letter meets a digit, or the case changes as it does not in a word.
CHANGE = re.compile("[a-z](?=[A-Z0-9])|[A-Z](?=[0-9]|[A-Z][a-z])|[0-9](?=[A-Za-z])")
ONE_WORD = re.compile("[A-Z]?[a-z]{1,19}")

# The start of a word, which may follow an escape such as \n or %20.
KEY_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
PREFIXED_KEY = re.compile(
    rf"""{KEY_START} (?:sk-|[sr]k_(?:live|test)_|whsec_|gsk_|xai-|pplx-|nvapi-|hf_|r8_|lsv2_|gh[pousr]_|github_pat_
        |glpat-|xox[abeprs]-|shpat_|npm_|AIza|ya29\.) (?P<body>[\w-]{{16,}}+)""",
    re.VERBOSE | re.ASCII,
)
# An AWS access key, a JWT or a SendGrid key.
SHAPED_KEY = re.compile(
    rf"{KEY_START}(?:A[KS]IA[A-Z0-9]{{16}}\b|(?:eyJ[\w-]{{8,}}+|SG)\.[\w-]{{16,}}+\.[\w-]{{16,}}+)", re.ASCII
)
LINE_BREAK = r"(?:\s|\\++[nr])*+"
PRIVATE_KEY = re.compile(
    rf"""-----BEGIN\ [A-Z ]{{0,20}}PRIVATE\ KEY-----
    (?:{LINE_BREAK} [A-Za-z-]++:\ [\w,-]++)*+  # The headers of an encrypted key.
    (?P<lines>{LINE_BREAK} [A-Za-z0-9+/=]{{16,}}+)*+
    (?:{LINE_BREAK} [A-Za-z0-9+/=]*+ {LINE_BREAK} -----END\ [A-Z ]{{0,20}}PRIVATE\ KEY----- | (?(lines)|(?!)))""",
    re.VERBOSE,
)
# A port that a query follows is not a password.
URL_PASSWORD = re.compile(r"""(://[^\s/:@"?#\[]*+:)(?!\d++[?#,;])[^\s/@"]++(?=@)""")

API_KEY = r"api[-_ ]?key|secret[-_]?(?:access[-_]?)?key|client[-_]?secret"
API_KEY_FIELD = re.compile(rf"(?:{API_KEY})$", re.IGNORECASE)
# A name, and what joins it to its value in a header, a URL, a shell, JSON or a sentence. A name that is not `certain`
# also has everyday uses, as in `sort_key` and `reset_token`.
NAME_BEFORE_VALUE = re.compile(
    rf"""(?: (?P<certain> {API_KEY} | (?:api|access|auth)[-_ ]?token | bearer | authorization\W++(?:basic|token) )
        | key | token | secret | password | credential | auth(?:orization)? )
    s? (?:\ is|\ provided)? [\s:=%"'`*>\[\]\\]++ \Z""",
    re.VERBOSE | re.IGNORECASE,
)
NAME_DISTANCE = 40
VALUE = re.compile(rf"[\w~+/-][\w.~+/-]{{{LONG_KEY_LENGTH - 2},}}[\w~+/-]=*", re.ASCII)


def mask_credentials(text: str, field: str = "") -> str:
    """Return a text with anything masked that looks like a key. `field` is the JSON key that holds the text."""
    if API_KEY_FIELD.search(field) and " " not in text and not is_placeholder(text):
        return MASK
    if len(text) < LONG_KEY_LENGTH:
        return text
    text = PRIVATE_KEY.sub(MASK, text)
    text = URL_PASSWORD.sub(rf"\1{MASK}", text)
    if not VALUE.search(text):  # Each of the remaining kinds of key has one, and most texts have none.
        return text
    text = SHAPED_KEY.sub(MASK, text)
    text = PREFIXED_KEY.sub(lambda key: MASK if looks_random(key["body"]) else key[0], text)
    return VALUE.sub(lambda value: MASK if is_named_key(value, field) else value[0], text)


def is_named_key(value: re.Match[str], field: str) -> bool:
    """Return whether a value is presented under a secret's name, and is random enough for a key of that name."""
    if ONE_WORD.fullmatch(value[0]):
        return False
    before = value.string[max(value.start() - NAME_DISTANCE, 0) : value.start()]
    name = NAME_BEFORE_VALUE.search(f"{field}: {before}")
    if not name:
        return False
    if name["certain"]:
        return looks_random(value[0])
    return has_mixed_run(value[0], LONG_RUN_LENGTH) or (len(value[0]) > UUID_LENGTH and changes_often(value[0]))


def looks_random(text: str) -> bool:
    """Return whether a text is more like a key than like words and numbers."""
    has_long_run = any(len(run) >= LONG_RUN_LENGTH for run in RUN.findall(text))
    return has_long_run or has_mixed_run(text, LONG_KEY_LENGTH) or changes_often(text)


def changes_often(text: str) -> bool:
    """Return whether a text keeps changing between cases and digits, as a key does even if hyphens break it up."""
    return len(CHANGE.findall(text)) >= len(text) / 5


def has_mixed_run(text: str, length: int) -> bool:
    """Return whether a text has an unbroken run, of at least some length, with both letters and digits."""
    return any(len(run) >= length and not run.isalpha() and not run.isdigit() for run in RUN.findall(text))
