"""What the OTLP exporter and importer share: OpenTelemetry's GenAI conventions, and Kestrel's additions to them."""

from .. import events as e

# The attributes that hold each field of a Usage. The first is the current name, and the others are older ones.
USAGE_ATTRIBUTES = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
    "cached_tokens": ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
    "cache_write_tokens": ("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
    "reasoning_tokens": ("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens"),
    "dollars": ("kestrel.usage.dollars",),
    "estimated": ("kestrel.usage.estimated",),
    "unreported": ("kestrel.usage.unreported",),
}
# The events that the conventions have no form for. Each is written as a span event, such as `kestrel.handed_off`.
SPAN_EVENTS = (
    e.Switched, e.ModelChosen, e.HandedOff, e.HandedBack, e.Decided, e.SentBack, e.Acted, e.Waited, e.Escalated,
    e.HumanReplied, e.CustomerPlayed, e.LeftOut, e.FormFilled,
)  # fmt: skip
ERROR_STATUS = 2
INTERNAL_KIND = 1
CLIENT_KIND = 3
