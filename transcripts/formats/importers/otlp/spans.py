"""Read the spans and log records in OTLP JSON, and link the spans of a trace into a tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from string import hexdigits
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from .....frozen import Frozen
from ....events import storable
from ....requests import Json
from ....values import adapter
from ...errors import FormatError
from ...genai import ERROR_STATUS, INTERNAL_KIND
from ...json_values import Document, Position, Value
from ..fields import as_text, normalise_name

SOURCE = "otlp"
MAX_DEPTH = 100  # How many spans may be nested. It also stops a loop of parents.
NANOSECONDS = 10**9
YEAR = 365 * 24 * 3600
# Grafana Tempo still exports OTLP's earliest names for these lists.
EARLIER_NAMES = {"resource_spans": "batches", "scope_spans": "instrumentationLibrarySpans"}
Nanoseconds = Annotated[int, Field(ge=0, lt=2**63)]


def normalise_id(id: str) -> str:
    """Return an id in lower case if it is in hex. Some tools write base64, where letter case matters."""
    return id.lower() if set(id) <= set(hexdigits) else id


Id = Annotated[str, AfterValidator(normalise_id)]


class Proto(BaseModel):
    """A protobuf message as JSON. Some tools write the names of its fields in snake case."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def drop_nulls(cls, fields: Any) -> Any:
        """In protobuf's JSON, null stands for any field's default."""
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value is not None}


class AnyValue(Proto):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: int | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: "ArrayValue | None" = None
    kvlist_value: "KeyValueList | None" = None

    @property
    def plain(self) -> Any:
        """The value as plain JSON."""
        if self.array_value:
            return [item.plain for item in self.array_value.values]
        if self.kvlist_value:
            return plain_fields(self.kvlist_value.values)
        return next((scalar for scalar in vars(self).values() if scalar is not None), None)


class KeyValue(Proto):
    key: str
    value: AnyValue | None = None


class ArrayValue(Proto):
    values: tuple[AnyValue, ...] = ()


class KeyValueList(Proto):
    values: tuple[KeyValue, ...] = ()


class EventFields(Proto):
    """A span's event, or a log record."""

    name: str = ""
    event_name: str = ""
    time_unix_nano: Nanoseconds = 0
    attributes: tuple[KeyValue, ...] = ()
    body: AnyValue | None = None
    trace_id: Id = ""
    span_id: Id = ""


class Status(Proto):
    code: int | str = 0
    message: str = ""


class SpanFields(Proto):
    trace_id: Id = Field(min_length=1)
    span_id: Id = Field(min_length=1)
    parent_span_id: Id | None = None
    name: str = ""
    kind: int | str = INTERNAL_KIND
    start_time_unix_nano: Nanoseconds = 0
    end_time_unix_nano: Nanoseconds = 0
    attributes: tuple[KeyValue, ...] = ()
    events: tuple[EventFields, ...] = ()
    status: Status | None = None


class SpanEvent(Frozen):
    """An event of the span `span_id`. Its `fields` are its attributes and, for a log record, those of its body."""

    span_id: str
    name: str
    time: int
    fields: Json


@dataclass(eq=False)
class Span:
    """A span, which was found on a file's `line`. Times are in nanoseconds, and `error` is None unless it failed."""

    trace_id: str
    id: str
    parent_id: str | None
    name: str
    is_internal: bool
    start: int
    end: int
    error: str | None
    attributes: Json
    events: list[SpanEvent]
    resource: Json
    line: int
    parent: "Span | None" = field(default=None, repr=False)

    @property
    def operation(self) -> str:
        """What the span did, such as "chat". OpenLLMetry's older releases have their own attribute for that."""
        return normalise_name(self.attributes.get("gen_ai.operation.name") or self.attributes.get("llm.request.type"))

    @property
    def ancestors(self) -> list["Span"]:
        """The spans around this one, from the nearest outwards."""
        ancestors: list[Span] = []
        span = self.parent
        while span:
            if len(ancestors) == MAX_DEPTH:
                raise self.value.error(f"this span is inside itself, or inside more than {MAX_DEPTH} others")
            ancestors.append(span)
            span = span.parent
        return ancestors

    @property
    def value(self) -> Value:
        """The attributes, as a value whose errors name this span."""
        return self.place(self.attributes)

    def place(self, data: Any) -> Value:
        """Return some of this span's data as a value whose errors name the span."""
        return Value(data, Document("null", Position(0, self.line)), (f"span {self.id}",))

    def text(self, key: str) -> str:
        """Return an attribute as text, which is empty if there is none."""
        return as_text(self.attributes.get(key))

    def add_event(self, event: SpanEvent) -> None:
        """Add an event. The conventions let one hold the span's messages, and those become the span's own."""
        self.events.append(event)
        details = {key: value for key, value in event.fields.items() if key.startswith("gen_ai.")}
        self.attributes = details | self.attributes


def plain_fields(attributes: Iterable[KeyValue]) -> Json:
    return {attribute.key: attribute.value and attribute.value.plain for attribute in attributes}


def seconds(nanoseconds: int) -> float:
    """Return a time in Unix seconds, or 0 if it is in 1970, which is where a trace with no real times is put."""
    time = nanoseconds / NANOSECONDS
    return time if time >= YEAR else 0.0


def is_otlp(document: Value) -> bool:
    """Return whether a value is a batch of spans, log records or metrics, all of which a collector may write."""
    names = ("resource_spans", "resource_logs", "resource_metrics")
    batches = document.get("batches")
    from_tempo = isinstance(batches.data, list) and any(batch.has_key("resource") for batch in batches.items()[:1])
    return from_tempo or any(document.has_key(name) or document.has_key(to_camel(name)) for name in names)


def listed(container: Value, name: str) -> list[Value]:
    """Return the items of a repeated field, which protobuf's JSON leaves out when there are none."""
    items = container.first_of(to_camel(name), name, EARLIER_NAMES.get(name, name))
    return [] if items.data is None else items.items()


def entries_in(document: Value) -> Iterator[tuple[str, Span | SpanEvent | FormatError]]:
    """Yield each span and log record in a batch, or the error in it, with the id of its trace."""
    if not is_otlp(document):
        raise document.error("expected a batch of OTLP JSON, with 'resourceSpans'")
    for resource_spans in listed(document, "resource_spans"):
        attributes = listed(resource_spans.get("resource"), "attributes")
        resource = plain_fields(attribute.validate(adapter(KeyValue)) for attribute in attributes)
        for scope in listed(resource_spans, "scope_spans"):
            for span in listed(scope, "spans"):
                trace_id = normalise_id(storable(as_text(span.first_of("traceId", "trace_id").data)))
                try:
                    yield trace_id, read_span(span, resource)
                except FormatError as error:
                    yield trace_id, error
    for resource_logs in listed(document, "resource_logs"):
        for scope in listed(resource_logs, "scope_logs"):
            for record in listed(scope, "log_records"):
                fields = record.validate(adapter(EventFields))
                if fields.trace_id:
                    yield fields.trace_id, read_event(fields, fields.span_id)


def read_span(value: Value, resource: Json) -> Span:
    fields = value.validate(adapter(SpanFields))
    attributes = plain_fields(fields.attributes)
    events = [read_event(event, fields.span_id) for event in fields.events]
    span = Span(
        trace_id=fields.trace_id,
        id=fields.span_id,
        parent_id=fields.parent_span_id,
        name=fields.name,
        is_internal=fields.kind in (INTERNAL_KIND, "SPAN_KIND_INTERNAL"),
        start=fields.start_time_unix_nano,
        end=max(fields.start_time_unix_nano, fields.end_time_unix_nano),
        error=read_error(fields.status or Status(), attributes, events),
        attributes=attributes,
        events=[],
        resource=resource,
        line=value.document.line_of(value.path),
    )
    for event in events:
        span.add_event(event)
    return span


def read_event(event: EventFields, span_id: str) -> SpanEvent:
    fields = plain_fields(event.attributes)
    body = event.body and event.body.plain
    name = event.name or event.event_name or as_text(fields.get("event.name"))
    return SpanEvent(span_id, name, event.time_unix_nano, fields | body if isinstance(body, dict) else fields)


def read_error(status: Status, attributes: Json, events: list[SpanEvent]) -> str | None:
    """Return what a span says went wrong, which may be nothing, or None if it did not fail."""
    error_type = as_text(attributes.get("error.type"))
    if status.code not in (ERROR_STATUS, "STATUS_CODE_ERROR") and not error_type:
        return None
    exceptions = [as_text(event.fields.get("exception.message")) for event in events]
    return next(filter(None, [status.message, *exceptions, error_type]), "")


def link(entries: Iterable[Span | SpanEvent]) -> list[Span]:
    """Return one trace's spans in the order that they began, each once, and with its parent and its log records."""
    spans: dict[str, Span] = {}
    log_records = []
    for entry in entries:
        if isinstance(entry, Span):
            spans.setdefault(entry.id, entry)
        else:
            log_records.append(entry)
    for span in spans.values():
        span.parent = spans.get(span.parent_id or "")
    for record in sorted(log_records, key=lambda record: record.time):
        if record.span_id in spans:
            spans[record.span_id].add_event(record)
    return sorted(spans.values(), key=lambda span: (span.start, span.end))
