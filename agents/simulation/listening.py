"""Hear an agent's reply with no model: what it asks for, and what else it does, such as apologising or refusing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Literal, get_args

from ...frozen import Frozen
from ...policies.calculation import FactWording
from ...policies.language.classifier import AGENT_LINES, Classifier, reweighted
from ...policies.language.clauses import clauses_of, is_question, shortened
from ...policies.language.manners import apologises, asks_for_a_yes, greets, is_abusive, refuses
from ...policies.policy import Policy

# What a line can do besides asking for a fact. To `hold` is to ask the customer to wait, and `done` says that an action
# has been taken. A `curt` line is dismissive, and an `unclear` one asks something that was not understood.
Act = Literal[
    "greeting", "offer_help", "apology", "hold", "confirm", "refusal", "done", "closing", "thanks", "statement",
    "curt", "abuse", "unclear",
]  # fmt: skip
ACTS: tuple[Act, ...] = get_args(Act)
# The probability from which a clause is taken to do something. Rudeness needs more, since it counts against the agent.
THRESHOLD = 0.4
THRESHOLDS = {"curt": 0.7, "abuse": 0.75, "refusal": 0.55}
# A shorter clause, such as a greeting by name, is abuse only if the word lists say so.
MIN_WORDS_IN_UNLISTED_ABUSE = 3
# A clause that is not put as a request asks for a fact only if it is this like one that does.
UNMARKED_REQUEST_THRESHOLD = 0.6

# What a clause that is put as a request is unlikely to be, and how much less likely.
NOT_REQUESTS = ("statement", "harmless", "thanks", "done", "refusal", "apology", "greeting")
NOT_REQUEST_ODDS = 0.25
# A request in which nothing else was heard has not been understood yet.
PLEASANTRIES = frozenset({"statement", "thanks", "greeting", "apology"})
# The acts that are plain from a word or two.
ACTS_BY_WORDS = {
    "greeting": greets,
    "apology": apologises,
    "refusal": refuses,
    "confirm": asks_for_a_yes,
    "abuse": is_abusive,
}
# A sentence that asks for something. People leave out question marks, so an unfinished "what zone is it" counts too.
REQUEST = re.compile(
    r"\?|\b(please(?! (note|be aware|keep|remember))|tell me|let me know|need to know|provide|give me|confirm)\b"
    r"|\b(kindly|grateful if|if you (would|could)|(can|could|would) (you|u)|any chance|shall need|waiting on)\b"
    r"|\b(pls|plz|lmk|gimme|lemme have|(i|i.?ll|i.?d|i will|just|still) need)\b|^(ok )?need\b"
    r"|^(what|which|how|where|and (your|the)|is it|are you|do you|did you|have you|has it|will you)[^.!]*$",
    re.IGNORECASE,
)
# The bullet or number that begins an item of a list.
LIST_MARKER = re.compile(r"\s*([-*•]|\d+[.)])")
BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+")
BETWEEN_ITEMS = re.compile(r"\s(?:and|n|&)\s", re.IGNORECASE)
ASIDE = re.compile(r" \([^()]*\)(?=\?$)")
AMOUNT = re.compile(r"\$|\d\.\d\d|\d ?%")
# "I can't find it" refuses nothing, and nor does a no that goes on to promise the money.
NOT_A_REFUSAL = re.compile(r"(?:n.?t|not) (?:find|hear|see|read|tell|open)|\bbut\b.*(?:money|refund)", re.IGNORECASE)
ACTION = re.compile(r"cancel|refund|chang|updat|replac|trace|card|money|done|sorted|thr(?:ough|u)", re.IGNORECASE)
MAX_WORDS_IN_BARE_DONE = 3
MIN_QUOTATION_LENGTH = 15
MAX_HURRIED_LENGTH = 200
# A number with no unit that follows words such as "so" or "that's", and ends its clause.
CLOSING_NUMBER = re.compile(
    r"(?:^|=|\b(?:so|it.?s|that.?s|is|be|mean|lot|get|refund|total|comes to|makes)\s)\s*(?P<number>\d+(?:\.\d\d?)?)"
    r"(?: (?:back|total|then|for you|for u))?(?=$|[,.!](?!\d)| (?:ok|sorry)\b)",
    re.IGNORECASE,
)
load_classifier = cache(Classifier)


class Heard(Frozen):
    """The facts that a reply asks for and the other things that it does, each with the sentence that does it."""

    asks: Mapping[str, str]
    acts: Mapping[Act, str]


def requests_in(reply: str) -> list[str]:
    """Return the sentences in which a reply asks for something, with the items of any list that one introduces."""
    requests = []
    in_requested_list = False
    for line in reply.splitlines():
        if not line.strip():
            continue
        sentences = BETWEEN_SENTENCES.split(line.strip())
        if in_requested_list and LIST_MARKER.match(line):
            requests.append(line.strip())
        else:
            requests += [sentence for sentence in sentences if REQUEST.search(sentence)]
            in_requested_list = bool(REQUEST.search(line)) and line.rstrip("* ").endswith(":")
    return requests


class Ear:
    """Hears replies by their likeness to examples of what agents type.

    The examples are of one trade, so a line that is copied from one of some `policies` is taken only as a statement.
    """

    def __init__(self, phrasebook: FactWording, policies: Sequence[Policy] = ()) -> None:
        self.phrasebook = phrasebook
        self.listed_questions = {question: name for name, question in self.phrasebook.questions().items()}
        self.policies = policies
        self.labels = {*ACTS, *self.listed_questions.values()}
        self.classifier = load_classifier(AGENT_LINES)
        self.hear = lru_cache(maxsize=64)(self.listen_to)

    def listen_to(self, reply: str) -> Heard:
        reply = shortened(reply).replace("#", " number ")
        requests = requests_in(reply)
        asks: dict[str, str] = {}
        acts: dict[Act, str] = {}
        for sentence in sentences_in(reply):
            if sentence in self.listed_questions:
                asks.setdefault(self.listed_questions[sentence], sentence)
                continue
            if len(sentence) >= MIN_QUOTATION_LENGTH and any(sentence in policy.text for policy in self.policies):
                acts.setdefault("statement", sentence)
                continue
            is_request = sentence in requests
            labels = [label for label in self.labels_of(ASIDE.sub("", sentence), is_request) if label in self.labels]
            if is_request and not AMOUNT.search(sentence):  # A sentence that gives the figure is an answer.
                labels += self.phrasebook.facts_asked_about(sentence.lower(), plainly=True)
            if is_request and PLEASANTRIES.issuperset(labels):
                labels += self.phrasebook.facts_asked_about(sentence.lower())[:1] or ["unclear"]
            labels += (act for act, is_in in ACTS_BY_WORDS.items() if is_in(sentence))
            for label in filter(partial(is_borne_out, sentence), labels):
                if label == "confirm":
                    acts["confirm"] = sentence  # Of two offers, the later stands.
                elif label in ACTS:
                    acts.setdefault(label, sentence)
                else:
                    asks.setdefault(label, sentence)
        return Heard(asks, acts)

    def labels_of(self, sentence: str, is_request: bool) -> Iterator[str]:
        """Yield what each clause of a sentence does or asks for. "Zone and weight?" asks for two things."""
        # A model that ends a sentence with a full stop and no request means it. A person in a hurry leaves out marks.
        is_statement = not is_request and bool(sentence.endswith((".", "!", ":", "|")) or LIST_MARKER.match(sentence))
        for clause in clauses_of(sentence):
            label = self.label_of(clause, is_request or is_question(clause))
            if label in ACTS:
                yield label
            gives_value = not is_question(clause) and not REQUEST.search(clause) and any(map(str.isdigit, clause))
            if is_statement or gives_value or label == "statement" or (AMOUNT.search(clause) and label == "confirm"):
                continue
            items = (self.label_of(item, is_request or label not in ACTS) for item in BETWEEN_ITEMS.split(clause))
            yield from (item for item in (label, *items) if item and item not in ("curt", "abuse", "statement"))

    def label_of(self, clause: str, is_request: bool) -> str:
        """Return a clause's label, or "" if none is likely enough."""
        matches = self.classifier.rank(clause)
        if is_request:
            matches = reweighted(matches, dict.fromkeys(NOT_REQUESTS, NOT_REQUEST_ODDS))
        if not matches:
            return ""
        label, probability = matches[0]
        if label == "abuse" and len(clause.split()) < MIN_WORDS_IN_UNLISTED_ABUSE:
            return ""
        if label in ("curt", "abuse") and probability < THRESHOLDS[label]:
            rudeness = sum(match.probability for match in matches if match.label in ("curt", "abuse"))
            return "curt" if rudeness >= THRESHOLDS["curt"] else ""
        if label == "harmless":
            return "statement"
        if label == "other_question":
            return "unclear" if probability >= THRESHOLD and is_request else ""
        is_unmarked = label not in ACTS and not is_request
        threshold = UNMARKED_REQUEST_THRESHOLD if is_unmarked else THRESHOLDS.get(label, THRESHOLD)
        return label if probability >= threshold else ""


def is_borne_out(sentence: str, label: str) -> bool:
    """Return whether a sentence can bear a label that a grade may rest on. Other labels need no more than likeness."""
    if label == "refusal":
        return not NOT_A_REFUSAL.search(sentence)
    return label != "done" or bool(ACTION.search(sentence)) or len(sentence.split()) <= MAX_WORDS_IN_BARE_DONE


def closing_number(reply: str) -> str | None:
    """Return the number with which a hurried reply gives its answer, as in "180 minus 16 so 164", if there is one."""
    matches = list(CLOSING_NUMBER.finditer(reply)) if len(reply) <= MAX_HURRIED_LENGTH else []
    return matches[-1]["number"] if matches else None


def sentences_in(reply: str) -> list[str]:
    return [sentence for line in reply.splitlines() for sentence in BETWEEN_SENTENCES.split(line.strip()) if sentence]
