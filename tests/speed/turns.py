"""One turn in four programs. `python turns.py NAME URL FOLDER` makes one for each line read, and prints its CPU."""

import asyncio
import gc
import json
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path

ORDERS = "Order KS-1001 (camera): electronics, price $200.00, delivered 10 days ago.\n" * 2
PROMPT = "You are a specialist, and this is your policy. " * 100
TEAMS = {"shipping": "returns", "returns": "shipping"}


def lookup_order() -> str:
    """Look up the customer's orders."""
    return ORDERS


async def kestrel(url, folder, stack):
    from kestrel.agents.architectures import parse_architecture
    from kestrel.agents.engine.settings import ChatSettings
    from kestrel.agents.workspace import Workspace
    from kestrel.tui.garbage_collection import GC_THRESHOLDS

    gc.set_threshold(*GC_THRESHOLDS)
    workspace = Workspace(model="turn-kestrel", base_url=url)
    stack.push_async_callback(workspace.close)
    chat = workspace.start(parse_architecture("swarm"), settings=ChatSettings("avocet"))

    async def send(message):
        return (await chat.send(message)).reply

    return send


async def bare(url, folder, stack):
    """HTTP and JSON, and nothing saved."""
    import httpx2

    client, messages = await stack.enter_async_context(httpx2.AsyncClient()), [{"role": "system", "content": PROMPT}]
    tools = [{"type": "function", "function": {"name": name}} for name in ("transfer_to_shipping", "lookup_order")]

    async def send(message):
        messages.append({"role": "user", "content": message})
        while True:
            body, text, calls = {"model": "turn-bare", "messages": messages, "tools": tools}, "", []
            async with client.stream("POST", f"{url}/chat/completions", json=body) as response:
                async for line in response.aiter_lines():
                    if line.startswith("data: {"):
                        delta = json.loads(line[6:])["choices"][0]["delta"]
                        text, calls = text + delta.get("content", ""), calls + delta.get("tool_calls", [])
            messages.append({"role": "assistant", "content": text, "tool_calls": calls})
            messages.extend({"role": "tool", "tool_call_id": call["id"], "content": ORDERS} for call in calls)
            if not calls:
                return text

    return send


async def openai_agents(url, folder, stack):
    from openai import AsyncOpenAI

    import agents

    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("turn-agents", AsyncOpenAI(base_url=url, api_key="none"))
    tools = [agents.function_tool(lookup_order)]
    team = {name: agents.Agent(name, instructions=PROMPT, model=model, tools=tools) for name in TEAMS}
    for name, other in TEAMS.items():
        team[name].handoffs = [team[other]]
    session, active = agents.SQLiteSession("speed", folder / "agents.db"), [team["shipping"]]

    async def send(message):
        result = agents.Runner.run_streamed(active.pop(), message, session=session)
        async for _ in result.stream_events():
            pass
        active.append(result.last_agent)
        return result.final_output

    return send


async def langgraph_swarm(url, folder, stack):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph_swarm import create_handoff_tool, create_swarm

    model = ChatOpenAI(model="turn-langgraph", base_url=url, api_key="none", streaming=True)
    team = [
        create_agent(model, [lookup_order, create_handoff_tool(agent_name=other)], system_prompt=PROMPT, name=name)
        for name, other in TEAMS.items()
    ]
    saver = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(str(folder / "langgraph.db")))
    swarm = create_swarm(team, default_active_agent="shipping").compile(checkpointer=saver)

    async def send(message):
        given, config = {"messages": [{"role": "user", "content": message}]}, {"configurable": {"thread_id": "speed"}}
        chunks = swarm.astream(given, config, stream_mode="messages", subgraphs=True)
        return "".join([chunk.content async for _, (chunk, _) in chunks])

    return send


async def measure(name, url, folder):
    async with AsyncExitStack() as stack:
        send = await globals()[name](url, folder, stack)
        for number, _ in enumerate(sys.stdin):
            start = time.process_time()
            reply = await send(f"And what about {number} kg?")
            print(time.process_time() - start, flush=True)
            assert reply.count(" ") > 190, reply


if __name__ == "__main__":
    asyncio.run(measure(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
