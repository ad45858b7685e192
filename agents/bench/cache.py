"""The cache of model responses that `--cache` turns on."""

import hashlib
import json

from pydantic import TypeAdapter

from ...frozen import Frozen
from ...transcripts import wire
from ...transcripts.requests import Request
from ...transcripts.storage.runs import Runs
from ..models.protocol import Delta, Done, Model

# A whole response: all of a stream's deltas joined into one, and its last item.
Response = tuple[Delta, Done]
RESPONSE_ADAPTER = TypeAdapter(Response, config={"defer_build": True})


class ResponseCache(Frozen):
    """Reads the responses that any run has cached, and saves new ones as belonging to the run `run_id`.

    An empty response is neither saved nor reused, because it is a failure that may not happen again.
    """

    runs: Runs
    run_id: str

    def get(self, key: bytes) -> Response | None:
        saved_json = self.runs.response(key)
        if not saved_json:
            return None
        response = RESPONSE_ADAPTER.validate_json(saved_json)
        return None if is_empty(response) else response

    def put(self, key: bytes, response: Response) -> None:
        if not is_empty(response):
            self.runs.cache_response(self.run_id, key, RESPONSE_ADAPTER.dump_json(response).decode())


def is_empty(response: Response) -> bool:
    reply, done = response
    return not (reply.text.strip() or done.tool_calls)


def cache_key(model: Model, request: Request, repeat: int) -> bytes:
    """Return a hash of the model, the request and the number of the repeat.

    The repeat is included so that repeats stay separate even when no seed is sent. The ids of tool calls are replaced
    by their positions, because the ids depend on timing.
    """
    body = json.dumps([model.origin, model.name, repeat, wire.body(request)])
    tool_calls = (tool_call for message in request.messages for tool_call in message.tool_calls)
    for index, tool_call in enumerate(tool_calls):
        body = body.replace(f'"{tool_call.id}"', f'"call {index}"')
    return hashlib.blake2b(body.encode(), digest_size=16).digest()
