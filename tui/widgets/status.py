"""What the model is doing before it can answer, such as downloading."""

from textual.content import Content

from ...agents.models.protocol import Progress
from ...transcripts.display.text import one_line
from .label import Label, bar, lines, quiet


class Status(Label):
    def draw(self, progress: Progress | None) -> None:
        rows = [Content(f"{one_line(progress.text)} ") + quiet("esc stops")] if progress else []
        if progress and progress.total:
            share = min(progress.done / progress.total, 1)
            rows.append(Content(f"{share:>4.0%} ") + bar(share, max(self.size.width - 6, 1), "$primary"))
        self.show(lines(*rows))
