"""What no import brings in and no export lets out: keys, and the addresses of servers."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from typing import Any

from ...frozen import Frozen, replace
from ..events import Imported, Reading, ToolReturned
from ..storage.rewriting import Rewriter
from ..storage.runs import Result
from ..values import Document, Problem, Scorecard
from . import addresses
from .credentials import mask_credentials
from .keys import mask_keys

# How an MCP server's failure is reported in a tool's result, which other agents' requests may repeat.
MCP_FAILURE = re.compile(r"The MCP server \S++ failed: .*")
# The name of a JSON key under which other tools record where their model is.
ADDRESS_NAME = re.compile(r"(?:base_?url|api_?base|azure_endpoint|server\.address)$", re.IGNORECASE)
# These names mean the same in a file's metadata. In a tool's call or result they may be the customer's own site.
METADATA_ADDRESS_NAME = re.compile(r"^ur[il]$|(?:endpoint|host|server)s?(?:_?ur[il]|_?name)?$", re.IGNORECASE)
MAY_HIDE_SECRET = re.compile(r"\\|key|secret|base|endpoint|server")


class MetadataAddresses(Rewriter):
    """Masks each address that an imported file's metadata gives as a server's."""

    def text(self, text: str, label: str) -> str:
        return addresses.mask_every_address(text, ()) if METADATA_ADDRESS_NAME.search(label) else text


class Secrets(Rewriter, Frozen):
    """Masks the configured `keys`, anything that is shaped like a key, and the servers at `urls`.

    An error may come from an earlier release, or from a server that is no longer configured, so it loses every address.
    """

    keys: frozenset[str] = frozenset()
    urls: frozenset[str] = frozenset()

    def string(self, text: str, label: str = "", depth: int = 0) -> str:
        """Mask a string. JSON is taken apart only if an escape or a key's name could hide something."""
        if text.startswith(("{", "[")) and not MAY_HIDE_SECRET.search(text.lower()) and self.text(text, label) == text:
            return text
        return super().string(text, label, depth)

    def text(self, text: str, label: str) -> str:
        text = mask_credentials(mask_keys(text, self.keys), label)
        if "." not in text and ":" not in text:
            return text
        if " " not in text and ADDRESS_NAME.search(label):
            return addresses.MASK
        text = MCP_FAILURE.sub(lambda failure: self.error(failure[0]), text)
        return addresses.mask_endpoints(text, self.urls)

    def record(self, record: Any) -> Any:
        return super().record(self.with_servers_masked(record))

    def with_servers_masked(self, record: Any) -> Any:
        """Return a record with the field masked that holds a server's error or its settings, if it has one."""
        match record:
            case Imported():
                return replace(record, metadata=MetadataAddresses().value(record.metadata))
            case Problem():
                return replace(record, text=self.error(record.text))
            case Reading(failure=failure) if failure:
                return replace(record, failure=self.error(failure))
            case Scorecard(outcome="error" | "simulator_fault"):
                return replace(record, debrief=tuple(map(self.error, record.debrief)))
            case Result(outcome="error" | "unclear"):
                return replace(record, remark=self.error(record.remark))
            case ToolReturned(ok=False):
                return replace(record, content=reduce(addresses.mask_server, sorted(self.urls), record.content))
        return record

    def error(self, text: str) -> str:
        """Return an error's text without any key or address."""
        return addresses.mask_every_address(mask_keys(text, self.keys, is_error=True), sorted(self.urls))


class CachedSecrets(Secrets):
    """Masks many transcripts that have the same policies and prompts, and goes over each of those only once."""

    @cached_property
    def masked(self) -> Callable[[str, str, int], str]:
        return lru_cache(maxsize=65536)(super().string)

    def string(self, text: str, label: str = "", depth: int = 0) -> str:
        return self.masked(text, label, depth)

    @cached_property
    def mask_policies_cached(self) -> Callable[[tuple[Document, ...]], Any]:
        return lru_cache(maxsize=16)(super().value)

    def value(self, value: Any, label: str = "") -> Any:
        """Mask any value. A store's policies are masked once, and then reused."""
        match value:
            case (Document(), *_):
                return self.mask_policies_cached(tuple(value))
        return super().value(value, label)


# For a caller with no configuration. It still masks what can be told by its shape.
UNCONFIGURED = Secrets()
