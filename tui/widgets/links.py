"""Text that runs a command when it is clicked."""

from rich.style import Style as RichStyle
from textual.content import Content
from textual.style import Style

from .label import Label


class LinkLabel(Label):
    """A label whose links keep their own colours, and are underlined while the mouse is over them."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = True

    @property
    def link_style(self) -> RichStyle:
        return RichStyle()

    @property
    def link_style_hover(self) -> RichStyle:
        return RichStyle(underline=True)


def link(text: Content, action: str, *arguments: object) -> Content:
    """Return text that runs an action when it is clicked. The arguments are passed as values, and never parsed."""
    return text.stylize(Style.from_meta({"@click": (action, arguments)}))


def command_link(text: Content, name: str, argument: str = "") -> Content:
    """Return text that runs one of the current screen's commands when it is clicked."""
    return link(text, "app.command", name, argument)
