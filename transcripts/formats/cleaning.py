"""Take secrets, and personal data if asked, out of a transcript on its way in or out."""

import re

from ...frozen import replace
from ..events import CustomerSaid
from ..privacy.placeholders import Placeholders
from ..storage.catalogue import as_title
from ..storage.rewriting import Rewriter
from .transcript import Transcript

# What a fork or a rerun puts before its original's title.
TITLE_PREFIXES = re.compile("(?:(?:Fork|Rerun) of )*")


def rewritten(transcript: Transcript, rewriter: Rewriter) -> Transcript:
    """Return a transcript with every text rewritten: in its title, its events and the lanes of its comparisons."""
    return replace(
        transcript,
        title=rewritten_title(transcript, rewriter),
        events=rewriter.events(transcript.events),
        comparisons=rewriter.value(transcript.comparisons),
    )


def rewritten_title(transcript: Transcript, rewriter: Rewriter) -> str:
    """Rewrite a title. One that is a message cut short is made again, since the cut may fall inside a secret."""
    title = transcript.title
    if title.endswith("…"):
        prefix = title.removesuffix(TITLE_PREFIXES.sub("", title, count=1))
        messages = [event.text for event in transcript.events if isinstance(event, CustomerSaid)]
        for message in (*messages, *(comparison.message for comparison in transcript.comparisons)):
            if as_title(prefix + message) == title:
                return as_title(prefix + rewriter.string(message))
    return rewriter.string(title)


def redacted(transcript: Transcript, placeholders: Placeholders) -> Transcript:
    """Return a transcript with a placeholder for each email, phone number and card number."""
    from ..privacy.redaction import NumberSurvey, Redaction  # The tables of phone numbers would slow every command.

    survey = NumberSurvey()
    rewritten(transcript, survey)
    return rewritten(transcript, Redaction(placeholders, survey.personal_numbers()))
