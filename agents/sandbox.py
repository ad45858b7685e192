"""Run Python that a model wrote, in another process with no access to files, the network or the environment."""

from ..frozen import Frozen
from ..transcripts.events import storable

TIME_LIMIT_SECONDS = 2.0  # How long a program may run.
MAX_MEMORY_BYTES = 64 * 2**20
MAX_PRINTED_BYTES = 2**20
MAX_RETURNED_CHARACTERS = 4000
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
# The description of the sandbox that goes into a model's prompt.
DESCRIPTION = (
    f"It is a subset of Python with no files, network or environment, and {TIME_LIMIT_SECONDS:g} seconds to run. "
    f"The modules that you can import are {', '.join(MODULES)}. "
    "It has no `del`, no `yield`, no decorators on methods and no "
    "subclasses of built-in types such as `Exception`. A generator expression is a list, so `next` needs `iter` first."
)


class RunResult(Frozen):
    """The result of a run: what the program printed, and its error if it failed. Long texts lose their middle."""

    printed: str
    error: str = ""


async def run(program: str, filename: str = "__main__.py") -> RunResult:
    """Run a program in the sandbox, and return its output and any error.

    Only printed text leaves the sandbox, because a value could be too large or too deeply nested to inspect safely.
    """
    from pydantic_monty import AsyncMonty, CollectString, MontyError, MontyRuntimeError, MontySyntaxError

    source = f"{storable(program)}\nNone"  # The value of the last expression would be sent back, so make it None.
    module_name = filename.removesuffix(".py")
    printed = CollectString(MAX_PRINTED_BYTES)
    error_text = ""
    try:
        async with (
            AsyncMonty(request_timeout=TIME_LIMIT_SECONDS * 10) as pool,
            pool.checkout(
                script_name=filename,
                limits={"max_feed_duration_secs": TIME_LIMIT_SECONDS, "max_memory": MAX_MEMORY_BYTES},
                os_policy={"sleep": "zero"},
            ) as session,
        ):
            await session.feed_run(source, inputs={"__name__": module_name}, print_callback=printed)
    except (MontyRuntimeError, MontySyntaxError) as error:
        error_text = error.display()
    except MontyError as error:
        error_text = str(error)
    return RunResult(truncate_middle(printed.output), truncate_middle(error_text))


def truncate_middle(text: str) -> str:
    """Return the text, or only its two ends if it is too long."""
    if len(text) <= MAX_RETURNED_CHARACTERS:
        return text
    half = MAX_RETURNED_CHARACTERS // 2
    return f"{text[:half]}\n[…]\n{text[-half:]}"
