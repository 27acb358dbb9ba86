"""Ending an event loop of our own."""

import asyncio


async def cancel_leftovers() -> None:
    """As `asyncio.run` does. litellm leaves a worker, which would die later with a traceback."""
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
