"""Move a simulated customer's mood with how the agent treats them."""

from dataclasses import dataclass, field

from ...transcripts.values import MOODS, Mood
from .listening import Heard

# How far each thing moves the mood, by the reason that is shown for it.
EFFECTS = {
    "was insulted": -len(MOODS),
    "was brushed off": -2,
    "had to repeat something": -1,
    "was refused with no apology": -1,
    "got an apology": 1,
    "was greeted": 1,
    "got what they came for": 1,
}


@dataclass
class Temper:
    """A customer's mood, and the reason for its latest change. Each kindness lifts it only once."""

    mood: Mood
    reason: str = ""
    kindnesses: set[str] = field(default_factory=set)

    def react(self, heard: Heard, is_asked_again: bool, is_satisfied: bool) -> None:
        """Move the mood for one reply. Anything that lowers it outweighs the rest, and only help delights."""
        acts = heard.acts
        happened = {
            "was insulted": "abuse" in acts,
            "was brushed off": "curt" in acts,
            "had to repeat something": is_asked_again,
            "was refused with no apology": "refusal" in acts and "apology" not in acts and not self.was_apologised_to,
            "got an apology": "apology" in acts and "refusal" not in acts,
            "was greeted": "greeting" in acts,
            "got what they came for": is_satisfied,
        }
        reasons = [reason for reason in EFFECTS if happened[reason] and reason not in self.kindnesses]
        if not reasons:
            return
        effect = EFFECTS[reasons[0]]
        if effect > 0:
            self.kindnesses.update(reasons)
        best = MOODS.index("delighted" if is_satisfied or self.mood == "delighted" else "pleased")
        mood = MOODS[min(max(MOODS.index(self.mood) + effect, 0), best)]
        if mood != self.mood:
            self.mood = mood
            self.reason = reasons[0]

    @property
    def was_apologised_to(self) -> bool:
        return "got an apology" in self.kindnesses
