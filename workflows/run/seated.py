"""A whole judge in the place of a model. Its own calls are the run's: stored, priced and capped."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from voirdire.client.callees import Collector
from voirdire.client.consent import Tally
from voirdire.client.functions import as_reply
from voirdire.client.runner import Known, Plan, now
from voirdire.client.store import RunFolder
from voirdire.judge.checking import Checking
from voirdire.judge.judge import Judge
from voirdire.judge.procedure import Procedure
from voirdire.judge.tools import TOOL
from voirdire.prompts.template import content_hash
from voirdire.types import Failure, Item, Record, Request, Usage


@dataclass(frozen=True)
class Seated:
    """A `Collector`. Each request is answered by a verdict, which like a tool's result is free."""

    calls: Collector
    judge: Judge
    folder: RunFolder
    draw: int

    async def collect(self, plan: Plan, items: Sequence[Item], known: Known) -> None:
        asked = (request for item in items for request in plan(item, known(item.id)))
        due = [r for r in asked if not ((record := known(r.item).get(r.key)) and record.reply)]
        if not due:
            return
        procedure = self.judge.procedure_for(due[0].case).model_copy(update={"draw": self.draw})
        cases = list(map(_case, due))
        records = self.folder.records[procedure.name]
        calls = Checking(self.calls, procedure, self.judge.toolbox, self.folder.append)
        try:
            await calls.collect(
                procedure.plan, list({c.id: c for c in cases}.values()), records.__getitem__
            )
        finally:
            for request, case in zip(due, cases, strict=True):
                self._keep(request, procedure, case)

    def _keep(self, request: Request, procedure: Procedure, case: Item) -> None:
        records = self.folder.records[procedure.name][case.id]
        verdict = procedure.case(case, records).verdict
        free = replace(request, helper=TOOL)
        if not verdict.failure:
            reply = replace(as_reply(verdict, pair=procedure.scale is None), usage=Usage(0, 0))
            self.folder.append(Record(free, now(), 0, reply))
        elif any(record.failure for record in records.values()):
            self.folder.append(Record(free, now(), 0, failure=Failure("rejected", verdict.failure)))


class JudgeTally(Tally):
    """Counts the judge's own calls, its panel's too, in the place of each request put to it."""

    def __init__(self, judge: Judge, *, usual: bool) -> None:
        super().__init__()
        self._judge = judge
        self._usual = usual
        self._procedure: Procedure | None = None
        self._counted: set[str] = set()

    def add(self, request: Request, reply: int, follow_ups: int = 0, times: int = 1) -> None:
        case = _case(request)
        if case.id in self._counted:
            return
        self._counted.add(case.id)
        if self._procedure is None:
            whole = self._judge.procedure_for(request.case)
            self._procedure = whole.usual() if self._usual else whole
        for call in self._procedure.foreseen(case, {}):
            super().add(call, self._procedure.usual_reply(call), times=times)


def _case(request: Request) -> Item:
    """The judge asks in both orders itself, so the audit's two orders share its calls."""
    texts = content_hash(json.dumps(sorted(request.case.values())))
    return Item(f"{request.item} {texts} {request.key.repeat}", request.case)
