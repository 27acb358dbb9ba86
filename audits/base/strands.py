"""The streams of a survey's calls, and how far each goes before its checks are decided."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict

from voirdire.audits.base.result import Finding
from voirdire.stats.looks import sizes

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
    # The checks that must have failed before it starts, as to confirm one.
    after: tuple[str, ...] = ()
    # Where an item costs about this many calls and no other strand needs it. For the likely price.
    likely: int | None = None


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


class Ladder:
    """The looks of one survey. What is asked next follows from the checks so far, and no more."""

    def __init__(self, strands: Mapping[str, Strand], ranks: Iterable[int]) -> None:
        """`strands` are those that may stop early, and `ranks` has one for each item."""
        self._strands = strands
        self._ranks = sorted(ranks)
        self._sizes = {}
        for name, strand in strands.items():
            most = sum(strand.among is None or rank < strand.among for rank in self._ranks)
            self._sizes[name] = sizes(strand.first, most)

    def start(self) -> dict[str, Reach]:
        """The extras wait for the first look, since it may show that they have no meaning."""
        waiting = {name for name, strand in self._strands.items() if strand.moot or strand.after}
        return self._covering(
            {
                name: self._reach(name, 0 if name in waiting - {BASIC} else steps[0])
                for name, steps in self._sizes.items()
            }
        )

    def likely(self) -> dict[str, Reach]:
        """Where a sound model usually ends: halfway up, unless the strand knows better."""
        found = {}
        for name, steps in self._sizes.items():
            strand = self._strands[name]
            usual = 0 if strand.after else strand.likely or steps[len(steps) // 2]
            found[name] = self._reach(name, min(usual, steps[-1]))
        return self._covering(found)

    def climb(
        self, reached: Reaches, checks: Sequence[Finding], stride: int = 1
    ) -> dict[str, Reach]:
        """The next look, which is this one again if nothing more is to be asked."""
        failed = [check.name for check in checks if check.status == "fail"]
        found = self.start() | {name: self._reach(name, at.items) for name, at in reached.items()}
        if BASIC in self._strands and _matching(failed, self._strands[BASIC].moot):
            return found
        wanted = {
            name
            for check in checks
            if check.status == "inconclusive" and check.needed != math.inf
            for name in serving(self._strands, check.name)
        }
        for name, strand in self._strands.items():
            due = not strand.after or _matching(failed, strand.after)
            items = found[name].items
            if due and (name in wanted or not items) and not _matching(failed, strand.moot):
                later = [size for size in self._sizes[name] if size > items]
                found[name] = self._reach(name, [items, *later[:stride]][-1])
        return self._covering(found)

    def _covering(self, reached: dict[str, Reach]) -> dict[str, Reach]:
        """An item has no extra without being asked."""
        if BASIC not in reached:
            return reached
        most = max(reach.items for reach in reached.values())
        size = next(size for size in self._sizes[BASIC] if size >= most)
        return reached | {BASIC: self._reach(BASIC, size)}

    def _reach(self, name: str, items: int) -> Reach:
        steps = self._sizes[name]
        items = min(items, steps[-1])
        cutoff = self._ranks[items - 1] + 1 if items else 0
        return Reach(items=items, most=steps[-1], cutoff=cutoff, looks=len(steps))


def serving(strands: Mapping[str, Strand], check: str) -> list[str]:
    return [name for name, one in strands.items() if _matching([check], one.serves)] or [BASIC]


def without_moot(
    findings: Sequence[Finding], strands: Mapping[str, Strand], reached: Reaches
) -> list[Finding]:
    """A check that was left undecided for another's failure is untested, and says why."""
    failed = {finding.name: finding for finding in findings if finding.status == "fail"}

    def cause(name: str) -> str | None:
        cut_short = [
            n for n in (BASIC, name) if n in reached and reached[n].items < reached[n].most
        ]
        moot = [pattern for n in cut_short for pattern in strands[n].moot]
        return next((failed[check].title for check in _matching(failed, moot)), None)

    def told(finding: Finding) -> Finding:
        causes = [cause(name) for name in serving(strands, finding.name)]
        if finding.status != "inconclusive" or not (why := causes[0]) or not all(causes):
            return finding
        return Finding(
            name=finding.name,
            title=finding.title,
            message=f"Not tested: it means little while this fails: {why[0].lower()}{why[1:]}.",
            advice="Mend that first, and audit again.",
            brief="skipped",
            untested=True,
        )

    return list(map(told, findings))


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]
