"""Running the tools that a judge asks for, between its rounds of calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voirdire.client.callees import Collector
from voirdire.client.runner import Known, Plan, together
from voirdire.judge.procedure import Procedure
from voirdire.judge.tools import Toolbox
from voirdire.types import Item, Record, Request

# A tool's time limit runs while it waits for a thread, so only so many start at once.
_AT_ONCE = 4


@dataclass(frozen=True)
class Checking:
    """A `Collector`. A tool's result is kept like a reply, so a resume does not run it again."""

    calls: Collector
    procedure: Procedure
    toolbox: Toolbox
    keep: Callable[[Record], None]

    async def collect(self, plan: Plan, items: Sequence[Item], known: Known) -> None:
        while items:
            await self.calls.collect(plan, items, known)
            if not self.procedure.tools:
                return
            due = [r for item in items for r in self.procedure.tools_due(item, known(item.id))]
            for start in range(0, len(due), _AT_ONCE):
                await together([self._run(request) for request in due[start : start + _AT_ONCE]])
            waiting = {request.item for request in due}
            items = [item for item in items if item.id in waiting]

    async def _run(self, request: Request) -> None:
        self.keep(await self.toolbox.run(request))
