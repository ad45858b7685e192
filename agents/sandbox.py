"""Run Python that a model wrote: in another process, with no files, network or environment."""

from dataclasses import dataclass

from ..transcripts.events import storable

SECONDS, MEMORY, PRINTED, SHOWN = 2.0, 64 * 2**20, 2**20, 4000
MODULES = (
    "math",
    "decimal",
    "datetime",
    "re",
    "json",
    "collections",
    "itertools",
    "functools",
    "dataclasses",
    "typing",
)
ABOUT = (
    f"It is a subset of Python with no files, network or environment, and {SECONDS:g} seconds to run. The modules "
    f"that you can import are {', '.join(MODULES)}."
)


@dataclass(frozen=True)
class Run:
    """The start of what a program printed, and the end of its error if it failed."""

    printed: str
    error: str = ""


async def run(program: str, name: str = "main.py") -> Run:
    """Only printed text comes out: a value could be too large, or too deeply nested, to look at safely."""
    from pydantic_monty import AsyncMonty, CollectString, MontyError, MontyRuntimeError, MontySyntaxError

    printed, error = CollectString(PRINTED), ""
    try:
        async with (
            AsyncMonty(request_timeout=SECONDS * 10) as pool,
            pool.checkout(
                script_name=name,
                limits={"max_feed_duration_secs": SECONDS, "max_memory": MEMORY},
                os_policy={"sleep": "zero"},
            ) as session,
        ):
            await session.feed_run(f"{storable(program)}\nNone", print_callback=printed)
    except MontyError as fault:
        error = fault.display() if isinstance(fault, MontyRuntimeError | MontySyntaxError) else str(fault)
    cut = "\n[The rest of the output is left out.]" if len(printed.output) > SHOWN else ""
    return Run(
        printed.output[:SHOWN] + cut,
        error if len(error) <= SHOWN else f"{error[: SHOWN // 2]} … {error[-SHOWN // 2 :]}",
    )
