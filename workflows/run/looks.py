"""A run that stops early: its surveys at each look, and what is said of where they ended."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from voirdire.audits.base.checks import HOPELESS_COVERAGE, LEAST_COVERAGE, MEND_LOSSES
from voirdire.audits.base.result import Finding, Result
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import (
    BASIC,
    NOTHING,
    Ladder,
    Strand,
    serving,
    with_reasons_for_giving_up,
    without_moot,
)
from voirdire.audits.base.survey import Survey
from voirdire.client.settings import Calling
from voirdire.stats.looks import BATCH_STRIDE
from voirdire.types import Item, Records
from voirdire.wording import enumerated

_STOPPING = "Calls stop when their checks are decided"
_RESUME = "The run ended before their calls were made. Repeat it with the same `--out` to resume."


def ladder_of(survey: Survey, items: Sequence[Item]) -> Ladder:
    strands = survey.strands()
    stopping = {name: strands[name] for name in survey.reach or () if name in strands}
    if BASIC in stopping and not survey.levels:
        # Each of the user's rows gets its basic calls.
        stopping[BASIC] = replace(stopping[BASIC], first=len(items))
    return Ladder(stopping, map(survey.rank, items))


def stride_of(settings: Calling) -> int:
    """How many looks one step passes over."""
    return BATCH_STRIDE if settings.batched else 1


def at_first_look(survey: Survey, items: Sequence[Item], setup: Setup) -> Survey:
    """Or at the look that the run in `--out` had come to."""
    if not setup.stops:
        return survey
    fixed = setup.settings.subsample
    none = {name: NOTHING for name in survey.strands() if name == BASIC or not fixed}
    ladder = ladder_of(survey.reaching(none), items)
    earlier = setup.resumed.reach if isinstance(setup.resumed, Survey) else None
    return survey.reaching(ladder.start(earlier or {}))


def newly_reached(items: Sequence[Item], before: Survey, after: Survey) -> list[Item]:
    """Those that any strand gains. To plan the others again would cost more than the look."""
    ends = [(at.cutoff, (after.reach or {})[k].cutoff) for k, at in (before.reach or {}).items()]
    if any(new and not old for old, new in ends):
        # A strand that begins may take over part of another's calls.
        return list(after.asked(items))
    ranks = ((item, before.rank(item)) for item in after.asked(items))
    return [item for item, rank in ranks if any(old <= rank < new for old, new in ends)]


def checks_of(results: Mapping[str, Result]) -> list[Finding]:
    return [check for result in results.values() for check in result.checks]


def hopeless(results: Mapping[str, Result]) -> bool:
    """So many replies are lost that nothing can pass, however many more are paid for."""
    every = (result.counts for result in results.values())
    lossy = all(counts.lost > (1 - HOPELESS_COVERAGE) * counts.calls for counts in every)
    # Where a check has passed, the losses fall on one kind of call, and more may tell which.
    return lossy and all(check.status != "pass" for check in checks_of(results))


def decided(results: Mapping[str, Result], before: Survey, after: Survey) -> dict[str, Result]:
    """With only the checks that the next look is not for."""
    strands = before.strands()
    growing = {name for name, at in (after.reach or {}).items() if at != (before.reach or {})[name]}

    def stands(check: Finding) -> bool:
        rests = not growing.intersection(serving(strands, check))
        return check.status == "fail" or (check.status == "pass" and rests)

    return {k: replace(r, findings=list(filter(stands, r.findings))) for k, r in results.items()}


def account_for_stopping(results: Mapping[str, Result], survey: Survey) -> None:
    reached = {
        name: at for name, at in (survey.reach or {}).items() if at.looks > 1 or not at.items
    }
    strands = {BASIC: Strand(first=0), **survey.strands()}
    checks = checks_of(results)
    for result in results.values() if reached else ():
        result.findings = without_moot(result.findings, checks, strands, reached)
        result.findings = with_reasons_for_giving_up(result.findings, checks, strands, reached)
        result.facts["stopping"] = {
            name: {"items": at.items, "most": at.most} for name, at in reached.items()
        }
        told = [
            f"{at.items:,} of at most {at.most:,} {survey.noun}s "
            + ("were asked" if name == BASIC else f"got the {name}")
            for name, at in reached.items()
            if at.items and strands[name].needs == BASIC and not strands[name].beyond
        ]
        if told:
            result.notes.append(
                f"{_STOPPING}: {enumerated(told, 'and')}. The "
                "intervals are wider than at a fixed size, so that they hold after stopping."
            )


def account_for_cut(
    results: Sequence[Result], survey: Survey, items: Sequence[Item], records: Records
) -> None:
    """A survey whose calls were not all made did not stop of itself, and may have lost nothing."""
    known = ((item, records.get(item.id, {})) for item in survey.asked(items))
    if all(request.key in made for item, made in known for request in survey.plan(item, made)):
        return
    for result in results:
        result.notes = [note for note in result.notes if not note.startswith(_STOPPING)]
        if not result.counts.calls:
            _leave_unmeasured(result)
        if result.counts.lost <= (1 - LEAST_COVERAGE) * result.counts.calls:
            result.findings = [_awaiting_calls(one, result) for one in result.findings]


def _leave_unmeasured(result: Result) -> None:
    """A call that was never made is no lost reply, and gives nothing to show."""
    result.findings = [
        replace(one, message="No call was made for it.")
        for one in result.findings
        if (one.status or one.untested) and not one.name.startswith("uneven_loss")
    ]
    result.charts = []
    result.tables = []
    result.notes = []


def _awaiting_calls(check: Finding, result: Result) -> Finding:
    starved = MEND_LOSSES in check.advice or "Resume" in check.advice
    open_ = check.status == "inconclusive" and check.needed < math.inf
    if not (starved or open_ or (check.untested and not result.counts.calls)):
        return check
    return replace(check, advice=_RESUME, needed=math.inf)
