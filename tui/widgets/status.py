"""A status line for what a model must do before it can answer, such as downloading."""

from textual.content import Content

from ...agents.models.protocol import Progress
from ...transcripts.display.text import one_line
from .label import Label, bar, lines, quiet


class Status(Label):
    """The model's current activity, with a progress bar if its size is known. It is hidden when there is none."""

    def draw(self, progress: Progress | None) -> None:
        if not progress:
            self.show("")
            return
        rows = [Content(f"{one_line(progress.text)} ") + quiet("· esc stops")]
        if progress.total:
            share = min(progress.done / progress.total, 1)
            bar_width = max(self.size.width - 6, 1)
            rows.append(Content(f"{share:>4.0%} ") + bar(share, bar_width, "$primary"))
        self.show(lines(*rows))
