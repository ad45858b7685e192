"""Read a server's token counts, whatever names its API or its provider gives them."""

from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from ....transcripts.values import Count, Usage


def field_from(*paths: str) -> Any:
    """Return an optional field that is read from the first of these dotted paths that exists."""
    aliases = [AliasPath(*path.split(".")) for path in paths]
    return Field(None, validation_alias=AliasChoices(*aliases))


class TokenCounts(BaseModel):
    """The `usage` object of a response."""

    input: Count | None = field_from("prompt_tokens", "input_tokens")
    output: Count | None = field_from("completion_tokens", "output_tokens")
    total: Count | None = field_from("total_tokens")
    cached: Count | None = field_from(
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "prompt_cache_hit_tokens",
        "cache_read_input_tokens",
    )
    cache_write: Count | None = field_from(
        "prompt_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens",
        "cache_creation_input_tokens",
    )
    reasoning: Count | None = field_from(
        "completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"
    )

    def as_usage(self) -> Usage | None:
        """Return the counts as a Usage, or None if the server counted no input.

        Tokens that appear only in the total are thinking, which is charged as output.
        """
        if not self.input:
            return None
        output = max(self.output or 0, (self.total or 0) - self.input)
        unlisted_thinking = 0 if self.output is None else output - self.output
        reasoning = self.reasoning
        if unlisted_thinking and not reasoning:
            reasoning = unlisted_thinking
        return Usage(
            self.input,
            output,
            estimated=self.output is None and not output,
            cached_tokens=self.cached,
            reasoning_tokens=reasoning,
            cache_write_tokens=self.cache_write,
        )
