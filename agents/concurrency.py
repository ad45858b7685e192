"""Run many conversations at once, as benchmarks and reruns do."""

import asyncio
from collections.abc import Coroutine, Iterable

from .models.protocol import Model

# After this many failures in a row, no more work is begun on a server.
MAX_CONSECUTIVE_ERRORS = 20


async def run_together(coroutines: Iterable[Coroutine[None, None, None]]) -> None:
    """Run coroutines at once. If one raises, cancel the others and raise its error."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for coroutine in coroutines:
                tasks.create_task(coroutine)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def limit_calls(models: Iterable[Model], concurrency: int, others: Iterable[Model]) -> None:
    """Replace the limit on simultaneous calls at each model's server, also for the `others` that share it."""
    served = [model for model in models if not model.rule_based]
    new_limits = {model.concurrency_limit: asyncio.Semaphore(concurrency) for model in served}
    for model in (*served, *others):
        model.concurrency_limit = new_limits.get(model.concurrency_limit, model.concurrency_limit)
