"""What keeps a judge's models open between calls from any thread, loop or forked process."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from voirdire.client.budget import Budget, CapError, Meter
from voirdire.client.callees import Callees
from voirdire.client.functions import CALLER
from voirdire.client.loops import LoopThread
from voirdire.client.routing import Routed
from voirdire.client.runner import Runner
from voirdire.errors import InputError, VoirdireError
from voirdire.judge.vetting import Vetting
from voirdire.types import Record

T = TypeVar("T")
_CLOSED = "This judge is closed. Make a new `Judge`."


@dataclass(eq=False)
class _Connection:
    models: Routed
    exits: AsyncExitStack
    users: int = 0


@dataclass
class _Process:
    slots: asyncio.Semaphore
    thread: LoopThread = field(default_factory=LoopThread)
    connection: _Connection | None = None
    vetting: Vetting = field(default_factory=Vetting)

    async def disconnect(self) -> None:
        if self.connection:
            await self.connection.exits.aclose()


class Session:
    def __init__(self, callees: Callees) -> None:
        self._callees = callees
        # A forked child has no thread to run its parent's loop, and must leave its sockets alone.
        self._processes: dict[int, _Process] = {}
        self._lock = threading.RLock()
        self._closed = False

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = self._submit(work)
        try:
            return future.result()
        except CancelledError:
            raise InputError(_CLOSED) from None
        finally:
            future.cancel()  # After Ctrl-C, the calls must not go on.

    async def run_async(self, work: Coroutine[Any, Any, T]) -> T:
        caller = CALLER.set(asyncio.get_running_loop())
        try:
            return await asyncio.wrap_future(self._submit(work))
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise InputError(_CLOSED) from None
        finally:
            CALLER.reset(caller)

    @asynccontextmanager
    async def runner(self, budget: Budget, keep: Callable[[Record], None]) -> AsyncIterator[Runner]:
        """For one piece of work. All share the models, and the limit on calls in flight."""
        callees = self._callees
        process = self._processes[os.getpid()]
        if process.connection is None:
            # If the second model cannot be opened, the first is closed.
            async with AsyncExitStack() as exits:
                process.connection = _Connection(Routed(callees.open(exits)), exits.pop_all())
        connection = process.connection
        connection.users += 1
        try:
            meter = Meter(budget, callees.prices)
            yield Runner(connection.models, keep, callees.concurrency, meter, process.slots)
        except VoirdireError as error:
            # A model that has seen an outage stays down, so the next call opens it anew.
            if process.connection is connection and not isinstance(error, CapError):
                process.connection = None
            raise
        finally:
            connection.users -= 1
            if not connection.users and process.connection is not connection:
                await connection.exits.aclose()

    @property
    def vetting(self) -> Vetting:
        """For work that this session runs."""
        return self._processes[os.getpid()].vetting

    def close(self) -> None:
        with self._lock:
            was_open = not self._closed
            self._closed = True
        if was_open and (process := self._processes.get(os.getpid())):
            process.thread.close()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if self._closed:
                work.close()
                raise InputError(_CLOSED)
            if (process := self._processes.get(os.getpid())) is None:
                process = _Process(asyncio.Semaphore(self._callees.concurrency))
                process.thread.exits.push_async_callback(process.disconnect)
                self._processes[os.getpid()] = process
            return process.thread.submit(work)
