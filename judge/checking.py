"""What comes between a judge's rounds of calls: its tools, and checks on its own model."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from voirdire.client.callees import Collector
from voirdire.client.runner import Known, Plan, together
from voirdire.judge.procedure import Case, Procedure
from voirdire.judge.tools import Toolbox
from voirdire.judge.vetting import checks_needed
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
        await self.hear(plan, items, known)
        if not (target := self.procedure.vetted_to):
            return
        cases = {item.id: self.procedure.case(item, known(item.id)) for item in items}
        while drawn := self._drawn(cases.values(), target):
            await self.hear(self.procedure.plan_checked, drawn, known)
            cases |= {item.id: self.procedure.case(item, known(item.id)) for item in drawn}

    def _drawn(self, cases: Iterable[Case], target: float) -> list[Item]:
        """The settled cases to check next."""
        settled = [case for case in cases if case.deliberation.alone is not None]
        found = [self.procedure.agreed(case) for case in settled if case.verdict.checked]
        more = checks_needed(found, len(settled), target) - len(found)
        unchecked = (case.item for case in settled if not case.verdict.checked)
        return heapq.nsmallest(more, unchecked, key=self.procedure.rank)

    async def hear(self, plan: Plan, items: Sequence[Item], known: Known) -> None:
        """As `collect`, with no case drawn for a check."""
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
