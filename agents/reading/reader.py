"""The model in the reader's seat, and what all its readings share."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from ...frozen import replace
from ...transcripts.events import Reading, storable
from ...transcripts.requests import Dialect, ToolSpec
from ..engine.limits import TurnStoppedError
from ..engine.side_calls import SideCaller
from ..engine.structured import Schema
from ..signatures import json_schema

Form = TypeVar("Form", bound=BaseModel)
R = TypeVar("R", bound=Reading)


class Reader(SideCaller):
    """Has a model fill in forms about a text."""

    def dialect(self) -> Dialect:
        """Return the model's request settings with a temperature of 0, so that the same text is read the same way."""
        return self.model.with_optional(self.model.dialect, "temperature", 0)

    async def read(
        self, instructions: str, text: str, form: type[Form], request: str, check: Callable[[Form], R], blank: R
    ) -> R:
        """Ask for a form about a text, and return the event that `check` makes of it.

        `check` raises ValueError to have the form filled in once more. If that fails too, or the server does, the
        event is `blank` with the reason.
        """
        refusals = ["it did not fill in the form"]

        def read_form(json_text: str) -> R:
            filled = form.model_validate_json(storable(json_text))
            try:
                return check(filled)
            except ValueError as error:
                refusals.append(str(error))
                raise

        spec = ToolSpec("record_reading", "Record what you read.", json_schema(form))
        try:
            reading = await self.ask(Schema(spec, read_form), f"{instructions}\n\n{request}", text)
        except TurnStoppedError as error:
            reading = replace(blank, failure=f"The reader failed. {error}")
        if reading is None:
            reading = replace(blank, failure=f"The reader gave no valid reading: {refusals[-1]}.")
        return replace(reading, model=self.model.name, usage=self.take_usage())


def quoted(label: str, text: str) -> str:
    """Return a text between tags, in such a way that the text cannot close them."""
    return f"<{label}>\n{text.replace('</', '< /')}\n</{label}>"
