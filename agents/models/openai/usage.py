"""Read a server's token counts, under the names that either API or any provider gives them."""

from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from ....transcripts.values import Count, Usage


def found_at(*paths: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


class Counts(BaseModel):
    input: Count | None = found_at("prompt_tokens", "input_tokens")
    output: Count | None = found_at("completion_tokens", "output_tokens")
    total: Count | None = found_at("total_tokens")
    cached: Count | None = found_at(
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "prompt_cache_hit_tokens",
        "cache_read_input_tokens",
    )
    cache_write: Count | None = found_at(
        "prompt_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens",
        "cache_creation_input_tokens",
    )
    reasoning: Count | None = found_at(
        "completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"
    )

    def as_usage(self) -> Usage | None:
        """Return None if nothing was counted. What only the total holds is thinking, which is charged as output."""
        if not self.input:
            return None
        output = max(self.output or 0, (self.total or 0) - self.input)
        thinking = 0 if self.output is None else output - self.output
        reasoning = thinking if thinking and not self.reasoning else self.reasoning
        return Usage(
            self.input,
            output,
            estimated=self.output is None and not output,
            cached_tokens=self.cached,
            reasoning_tokens=reasoning,
            cache_write_tokens=self.cache_write,
        )
