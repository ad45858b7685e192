"""A line that shows how a simulated customer feels."""

from textual.content import Content

from ...transcripts.values import MOODS, Mood
from .label import Label, quiet

COLOURS = {"furious": "$text-error", "annoyed": "$text-warning", "calm": "$foreground"}


class MoodLine(Label):
    """The customer's mood as a meter and a word, with the reason for its latest change."""

    def draw(self, mood: Mood, reason: str) -> None:
        level = MOODS.index(mood) + 1
        meter = "●" * level + "○" * (len(MOODS) - level)
        feeling = Content.styled(f"{meter} {mood}", COLOURS.get(mood, "$text-success"))
        self.show(quiet("Mood ") + feeling + quiet(f"  {reason}"))
