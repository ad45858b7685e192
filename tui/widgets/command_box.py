"""A text box that completes and runs slash commands."""

from typing import cast

from textual import on
from textual.events import Key
from textual.widget import Widget
from textual.widgets import TextArea

from ..commands import Command, CommandTable
from ..errors import report_errors
from ..slash import Completion, bind_argument, complete, find_command, parse_command_line
from .completions import CompletionList


class CommandBox(TextArea):
    """Offers the current screen's commands while its text starts with a slash."""

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.menu: CompletionList | None = None  # It is mounted when it is first needed.
        self.completed_text = ""  # The text that the menu was last filled for.

    @property
    def draft(self) -> str:
        """The text in the box, with its lines joined by line feeds whatever line endings were pasted."""
        return "\n".join(self.document.lines)

    @property
    def holds_command(self) -> bool:
        return parse_command_line(self.draft) is not None

    def commands(self) -> list[Command]:
        return list(cast(CommandTable, self.app).all_commands())

    def set_draft(self, text: str) -> None:
        """Replace the text, and put the cursor at its end."""
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    @on(TextArea.Changed)
    def list_completions(self) -> None:
        """Bring the menu up to date, if the text has changed since it was filled."""
        if self.draft == self.completed_text:
            return
        self.completed_text = self.draft
        line = parse_command_line(self.draft)
        completions = complete(line, self.commands()) if line else []
        if not (line and completions):
            self.close_menu()
            return
        if not self.menu:
            self.menu = CompletionList(self)
            cast(Widget, self.parent).mount(self.menu, before=self)
        # Before an argument is begun none is chosen, so that enter runs the command without one.
        self.menu.show(completions, choose_first=line.argument != "")
        self.app.clear_notifications()  # They would cover the menu.

    def refresh_completions(self) -> None:
        """Fill the menu again, because the commands have changed."""
        self.completed_text = ""
        self.list_completions()

    def close_menu(self) -> None:
        if self.menu and self.menu.completions:
            self.menu.show(())

    def on_blur(self) -> None:
        self.close_menu()

    def on_hide(self) -> None:
        self.close_menu()

    def handle_menu_key(self, event: Key) -> bool:
        """Act on a key that belongs to the open menu, and return whether it was one."""
        self.list_completions()
        if not (self.menu and self.menu.completions):
            return False
        match event.key:
            case "down":
                self.menu.action_cursor_down()
            case "up":
                self.menu.action_cursor_up()
            case "tab":
                self.accept(self.menu.chosen or self.menu.completions[0])
            case "escape":
                self.close_menu()
            case _:
                return False
        return True

    def accept(self, completion: Completion) -> None:
        self.set_draft(completion.text)
        self.list_completions()

    @on(CompletionList.Clicked)
    def run_command(self) -> None:
        """Run the chosen completion, or else the command as it is typed. One that fails stays in the box."""
        typed = self.draft
        chosen = self.menu.chosen if self.menu else None
        line = parse_command_line(chosen.text if chosen else typed)
        if not line:
            return
        self.app.clear_notifications()
        with report_errors(self):
            command = find_command(line.name, self.commands())
            if line.argument:
                bind_argument(command, line.argument)()
            else:
                self.app.call_later(command.run)
            self.clear()
            self.list_completions()
