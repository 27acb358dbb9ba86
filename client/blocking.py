"""Running a coroutine from a script or a notebook."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from voirdire.client.loops import cancel_leftovers

T = TypeVar("T")


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return asyncio.run(work)


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
    """A notebook's own loop is busy running this cell."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:
                # Or the calls, and their cost, would go on behind the user's back.
                loop.call_soon_threadsafe(task.cancel)
                raise
            finally:
                thread.submit(loop.run_until_complete, cancel_leftovers())
    finally:
        loop.close()
