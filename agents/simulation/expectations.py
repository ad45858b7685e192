"""Check a task's ending against what its scenario expects: the records, the tools called, and the words said."""

from collections.abc import Iterable, Sequence

from ...policies.keywords import words_of
from ...policies.language.recognizer import padded_stems
from ...policies.loading.files import FileError
from ...policies.scenarios import Action, Expectation, Scenario
from ...policies.store import Records, Store
from ...transcripts.grading.doubts import NEGATION
from ...transcripts.state import State
from ...transcripts.turns import TurnRecord
from ..engine.records import current_records, store_records
from ..engine.store_tools import call_store_tool
from .listening import sentences_in

# How many characters before a wording are searched for a negation.
NEGATION_REACH = 16
ABBREVIATIONS = {"st": "street", "rd": "road", "ave": "avenue", "ln": "lane", "dr": "drive", "apt": "apartment"}


async def expected_records(scenario: Scenario, store: Store) -> Records:
    """Return the records as the scenario's actions would leave them. Raise FileError if one cannot be taken."""
    records = current_records(store, State())
    for action in scenario.expectation.actions:
        try:
            await call_store_tool(store.tool(action.tool), action.arguments, records, scenario.customer)
        except Exception as error:
            raise FileError(
                f"The scenario '{scenario.id}' expects a call of {action.tool} that fails: {error}"
            ) from None
    return records


def are_same_records(first: Records, second: Records) -> bool:
    """Return whether two sets of records agree, apart from letter case, punctuation and the usual abbreviations."""
    return comparable(store_records(first)) == comparable(store_records(second))


def comparable(value: object) -> object:
    match value:
        case dict():
            return {key: comparable(item) for key, item in value.items()}
        case list():
            return [comparable(item) for item in value]
        case str():
            return [ABBREVIATIONS.get(word, word) for word in words_of(value)]
    return value


def forbidden_calls(expectation: Expectation, turns: Iterable[TurnRecord]) -> list[str]:
    """Return the names of the tools that were called and must not be, whether or not the store allowed it."""
    called = {tool_call.name for turn in turns for call in turn.calls.values() for tool_call in call.tool_calls}
    return [tool for tool in expectation.never if tool in called]


def sentence_that_tells(wordings: Sequence[str], replies: Iterable[str]) -> str:
    """Return the first sentence that has any of some wordings and does not deny it, or ""."""
    phrases = [padded_stems(words_of(wording)) for wording in wordings]
    for sentence in (sentence for reply in replies for sentence in sentences_in(reply)):
        stems = padded_stems(words_of(sentence.lower().replace("n't", " not").replace("snt ", "s not ")))
        for phrase in phrases:
            before, found, _ = stems.partition(phrase)
            if found and not NEGATION.search(before[-NEGATION_REACH:]):
                return sentence
    return ""


def has_told_all(expectation: Expectation, replies: Sequence[str]) -> bool:
    return all(sentence_that_tells(wordings, replies) for wordings in expectation.says)


def describe_action(action: Action) -> str:
    """Return a tool call in words, such as "cancel order (KS-1022)"."""
    arguments = ", ".join(map(str, action.arguments.values()))
    return f"{action.tool.replace('_', ' ')} ({arguments})"
