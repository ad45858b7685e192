"""Models behind an OpenAI-compatible server.

Start at `server.py`. A reply passes through these modules in order:

1. `client.py` sends the request, and `sse.py` splits the response into events.
2. `chat_completions.py` or `responses.py`, depending on the API, turns the events into deltas and tool calls.
3. `reply.py` removes markup from the text, enforces the length limit and repairs the tool calls.

Meanwhile `progress.py` times out a call that is stuck, and `failures.py` turns whatever goes wrong into a ModelError.
"""
