"""A judge's own event loop, which keeps its models open between calls from any thread or loop."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, TypeVar

from voirdire.client.callees import Collector
from voirdire.client.functions import CALLER
from voirdire.client.loops import cancel_leftovers

T = TypeVar("T")


class Session:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="voirdire-judge", daemon=True
        )
        self._thread.start()
        self._stack, self._opening = AsyncExitStack(), asyncio.Lock()
        self._stack.push_async_callback(cancel_leftovers)
        self._calls: Collector | None = None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the calls must not go on.

    async def run_async(self, work: Coroutine[Any, Any, T]) -> T:
        caller = asyncio.get_running_loop()

        async def for_caller() -> T:
            CALLER.set(caller)
            return await work

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(for_caller(), self._loop))

    async def opened(self, opening: AbstractAsyncContextManager[Collector]) -> Collector:
        async with self._opening:
            self._calls = self._calls or await self._stack.enter_async_context(opening)
            return self._calls

    def forget(self) -> None:
        """The next call opens the models anew."""
        self._calls = None

    def close(self) -> None:
        if self._thread.is_alive():
            closing = asyncio.run_coroutine_threadsafe(self._stack.aclose(), self._loop)
            closing.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
            if threading.current_thread() is not self._thread:
                self._thread.join()
                self._loop.close()
