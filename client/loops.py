"""Running coroutines from code that has no event loop, or whose own loop is busy."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack, closing
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook's own loop is busy running this cell.
        with closing(LoopThread()) as thread:
            return thread.submit(work).result()
    return asyncio.run(work)


class LoopThread:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        # What is to be closed on the loop, before it ends.
        self.exits = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="voirdire", daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        """Cancels what still runs, or the calls and their cost would go on unseen."""
        self._loop.call_soon_threadsafe(self._loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _serve(self) -> None:
        with closing(self._loop):
            self._loop.run_forever()
            self._loop.run_until_complete(self._wind_up())

    async def _wind_up(self) -> None:
        await self.exits.aclose()
        # As `asyncio.run` does. litellm leaves a worker, which would die later with a traceback.
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
