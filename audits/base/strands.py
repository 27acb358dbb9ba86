"""The streams of a survey's calls, and how far each goes before its checks are decided."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict

from voirdire.audits.base.result import Finding
from voirdire.stats.looks import sizes
from voirdire.wording import within_sentence

# That an item is asked at all. It serves every check that no other strand does.
BASIC = "basic"


@dataclass(frozen=True)
class Strand:
    # The items at the first look. Too few would let a part that is at fault go unseen.
    first: int
    # The names of the checks that more of it could decide, as patterns such as `probe_*`.
    serves: tuple[str, ...] = ()
    # The checks whose failure leaves it without meaning.
    moot: tuple[str, ...] = ()
    # A cutoff for `Survey.drawn`, if only a subsample can have it.
    among: int | None = None
    # The most items that it takes, if fewer than that. Every look widens its intervals.
    most: int | None = None
    # Whether it starts only when a check names it, as to confirm a doubt.
    on_request: bool = False
    # Whether it waits until the others have stopped, since only then is it known not to be moot.
    last: bool = False
    # The strand that an item must have first. None if it takes only items of one kind, which the
    # survey then asks without the others.
    needs: str | None = BASIC
    # Another strand, part of whose calls it carries further, from wherever that has come.
    beyond: str | None = None
    # The items at which a sound model's checks are usually decided, for the likely price.
    likely: int | None = None
    # Whether, once any check has failed, it gives up a borderline one that would take more than
    # that. Only for checks that weigh all their conditions at every look, in `strictest`.
    gives_up: bool = False

    def carried_on(self, name: str, needs: str | None) -> "Strand":
        """A strand for part of this one's calls, with the same looks. `name` is this one's."""
        return replace(self, serves=(), moot=(), on_request=True, needs=needs, beyond=name)


class Reach(BaseModel):
    """How far a strand has come."""

    model_config = ConfigDict(frozen=True)

    # The items that it has, out of the most that it could have.
    items: int
    most: int
    # It has those whose rank is below this.
    cutoff: int
    # How many looks its intervals allow for.
    looks: int


Reaches = Mapping[str, Reach]
NOTHING = Reach(items=0, most=0, cutoff=0, looks=1)


class Ladder:
    """The looks of one survey. What is asked next follows from the checks so far, and no more."""

    def __init__(self, strands: Mapping[str, Strand], ranks: Iterable[int]) -> None:
        """`strands` are those that may stop early, and `ranks` has one for each item."""
        self._strands = strands
        self._ending = strands[BASIC].moot if BASIC in strands else ()
        self._ranks = sorted(ranks)
        self._sizes = {}
        for name, strand in strands.items():
            most = sum(strand.among is None or rank < strand.among for rank in self._ranks)
            self._sizes[name] = sizes(strand.first, min(most, strand.most or most))

    def start(self, earlier: Reaches) -> dict[str, Reach]:
        """An extra waits for the first look if that may show it to have no meaning."""
        found = {}
        for name, strand in self._strands.items():
            waits = strand.on_request or strand.moot or self._ending
            first = 0 if waits and name != BASIC else self._sizes[name][0]
            # Rows may have been added or removed since.
            had = bisect_left(self._ranks, earlier.get(name, NOTHING).cutoff)
            found[name] = self._reach(name, max(first, had))
        return self._covering(found)

    def largest(self) -> dict[str, Reach]:
        return {name: self._reach(name, steps[-1]) for name, steps in self._sizes.items()}

    def likely(self, reached: Reaches) -> dict[str, Reach]:
        """Where a sound model usually ends: halfway up, unless the strand knows better."""
        found = {}
        for name, steps in self._sizes.items():
            strand = self._strands[name]
            usual = strand.likely or steps[len(steps) // 2]
            if strand.on_request and not strand.beyond:
                usual = 0
            found[name] = self._reach(name, max(usual, reached[name].items))
        return self._covering(found)

    def climb(
        self, reached: Reaches, checks: Sequence[Finding], stride: int = 1
    ) -> dict[str, Reach]:
        """The next look, which is this one again if nothing more is to be asked."""
        failed = _disqualifying(checks)
        if _matching(failed, self._ending):
            return dict(reached)
        wanted = {
            name
            for check in checks
            if check.status == "inconclusive" and check.needed != math.inf
            for name in serving(self._strands, check)
            if not _given_up_for(checks, check, self._strands.get(name), reached.get(name, NOTHING))
        }
        growing = [
            name
            for name, strand in self._strands.items()
            if name in wanted or not (reached[name].items or strand.on_request)
            if not _matching(failed, strand.moot)
        ]
        sooner = self.grown(reached, [n for n in growing if not self._strands[n].last], stride)
        return sooner if sooner != reached else self.grown(reached, growing, stride)

    def grown(self, reached: Reaches, names: Iterable[str], stride: int) -> dict[str, Reach]:
        found = dict(reached)
        for name in names:
            begun = reached.get(self._strands[name].beyond or name, NOTHING)
            items = max(reached[name].items, begun.items)
            later = [size for size in self._sizes[name] if size > items]
            found[name] = self._reach(name, [items, *later[:stride]][-1])
        return self._covering(found)

    def _covering(self, reached: dict[str, Reach]) -> dict[str, Reach]:
        """An item has no strand without the one that it needs, which is declared before it."""
        found = dict(reached)
        for name, strand in reversed([*self._strands.items()]):
            items = found[name].items
            if strand.needs in found and found[strand.needs].items < items:
                size = next(size for size in self._sizes[strand.needs] if size >= items)
                found[strand.needs] = self._reach(strand.needs, size)
        return found

    def _reach(self, name: str, items: int) -> Reach:
        steps = self._sizes[name]
        items = min(items, steps[-1])
        cutoff = self._ranks[items - 1] + 1 if items else 0
        return Reach(items=items, most=steps[-1], cutoff=cutoff, looks=len(steps))


def serving(strands: Mapping[str, Strand], check: Finding) -> list[str]:
    usual = [name for name, one in strands.items() if _matching([check.name], one.serves)]
    return list(check.strands) or usual or [BASIC]


def _given_up_for(
    checks: Sequence[Finding], check: Finding, strand: Strand | None, at: Reach
) -> Finding | None:
    """The failure that makes a costly close call needless. Each criterion stands by itself."""
    if not (strand and strand.gives_up and check.borderline and 0 < at.items < at.most):
        return None
    # Half of what is `needed` decides as often as not.
    if not (strand.likely or 0) < at.items * check.needed / 2 < math.inf:
        return None
    alike = (c for c in checks if c.name.partition(".")[2] == check.name.partition(".")[2])
    return next((other for other in alike if other.status == "fail"), None)


def with_reasons_for_giving_up(
    findings: Sequence[Finding],
    checks: Sequence[Finding],
    strands: Mapping[str, Strand],
    reached: Reaches,
) -> list[Finding]:
    def explained(finding: Finding) -> Finding:
        for name in serving(strands, finding) if finding.status == "inconclusive" else ():
            if cause := _given_up_for(
                checks, finding, strands.get(name), reached.get(name, NOTHING)
            ):
                advice = (
                    f"It was left undecided, since a gross fault is ruled out and the check of "
                    f"{within_sentence(cause.title)} fails already. {finding.advice} `--limit` "
                    "or `--subsample` asks a fixed number, whatever fails."
                )
                return replace(finding, advice=advice, given_up=True)
        return finding

    return list(map(explained, findings))


def _disqualifying(checks: Sequence[Finding]) -> dict[str, str]:
    """The title of each failure that could leave other checks without meaning."""
    return {c.name: c.title for c in checks if c.status == "fail" and not c.mild}


def without_moot(
    findings: Sequence[Finding],
    checks: Sequence[Finding],
    strands: Mapping[str, Strand],
    reached: Reaches,
) -> list[Finding]:
    """What was left open because one of the survey's `checks` failed is untested, and says why."""
    failed = _disqualifying(checks)
    ending = strands[BASIC].moot if BASIC in strands else ()
    causes = {
        name: failed[moot[0]]
        for name, at in reached.items()
        if at.items < at.most and (moot := _matching(failed, strands[name].moot + ending))
    }

    def skipped(name: str, title: str, strand: str) -> Finding:
        cause = within_sentence(causes[strand])
        return Finding(
            name=name,
            title=title,
            message=f"Skipped, since the result means little while the check of {cause} fails.",
            advice="Mend that first, and audit again.",
            brief="skipped",
            untested=True,
        )

    found = []
    begun = {name for name in causes if reached[name].items or strands[name].on_request}
    unheard = {name for name in causes.keys() - begun if strands[name].needs == BASIC}
    # Of audits that share the survey, the one with the failure tells of them.
    titles = {finding.title for finding in findings}
    unheard = {name for name in unheard if causes[name] in titles}
    for finding in findings:
        serves = serving(strands, finding)
        unheard.difference_update(serves)
        if finding.status == "inconclusive" and (cut := [s for s in serves if s in causes]):
            if finding.needed == math.inf and not finding.metric:
                continue  # A doubt about the items, which that failure explains.
            finding = skipped(finding.name, finding.title, cut[0])
        found.append(finding)
    return found + [skipped(name, name.capitalize(), name) for name in sorted(unheard)]


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """A check's name may end with a criterion, as in `noise.tone`."""
    return [
        name
        for name in names
        if any(fnmatchcase(own, one) for own in (name, name.partition(".")[0]) for one in patterns)
    ]
