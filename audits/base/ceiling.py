"""No judge can be shown to be better than its labels, so the raters' agreement caps each limit.

The judge is set against a rater, and a second rater against the same one, on the same items.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import Ruling, rule, strictest
from voirdire.audits.base.display import point
from voirdire.audits.base.groups import gaps_of, group_members, stands_apart, surely_apart
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.quality import BY_RATING, FEWEST_IN_A_CLASS, Floor
from voirdire.audits.base.result import WORST_FIRST, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.tolerances import Tolerances
from voirdire.stats.estimate import Floats, Ints, shifted
from voirdire.stats.paired import Scores, level, share, weights
from voirdire.stats.raters import kappa_sums, lead, lift_sums, rate_sums
from voirdire.types import Item

# From what was said, the labels and the items.
Yardstick = Callable[[Floats, Floats, Ints], Scores]

# A judge is level with the raters from this part of their agreement beyond chance, or of a rate.
_LEVEL = 0.85
_LEVEL_RATE = 0.95
# However little the raters agree, a judge must show this kappa to pass.
_LEAST_KAPPA = 0.2
# A rater with this share of the ratings has a manner that can be told from noise.
_BUSY = 0.15
_NOUN = "items with two ratings"
MEND_LABELS = "Have the raters settle their differences, and sharpen the rubric."


def kappa_on(*classes: float) -> Yardstick:
    return lambda said, label, item: kappa_sums(said, label, item, np.array(classes))


def same_within(near: float) -> Yardstick:
    return lambda said, label, item: rate_sums(
        np.abs(said - label).round(9) < near, np.ones(len(label), bool), item
    )


def class_rate(
    hit: Callable[[Floats], np.ndarray], among: Callable[[Floats], np.ndarray]
) -> list[Yardstick]:
    """The rate of hits in a class as it stands, and beyond chance."""
    return [
        lambda said, label, item: rate_sums(hit(said), among(label), item),
        lambda said, label, item: lift_sums(hit(said), among(label), item),
    ]


def _part(measure: Scores) -> float:
    return _LEVEL_RATE if measure.statistic is share else _LEVEL


@dataclass(frozen=True)
class Ceiling:
    """An entry for each rating that has a second one beside it. NaN in `said` is a lost reply."""

    said: Floats
    # What stands in for a lost reply.
    worst: Floats
    label: Floats
    peer: Floats
    # Which rater the peer is.
    seat: Ints
    item: Ints
    # Agreement beyond chance, over all classes.
    overall: Yardstick
    coverage: float

    def hold(self, floor: Floor, ways: Sequence[Yardstick], tolerance: Tolerances) -> Floor:
        """The floor, at the lower of its own limit and what the raters reach in the first way.

        To be level with them in any of the ways is enough. A limit that the user set is firm:
        a judge that is level with the raters does not fail it, but does not pass either.
        """
        firm = floor.tolerance in tolerance.model_fields_set
        theirs = ways[0](self.peer, self.label, self.item)
        if math.isnan(theirs.value):
            return floor
        label = f"{floor.metric.label}: the raters' own"
        ceiling = Metric(label, level([theirs]), floor.metric.unit)
        floor = replace(floor, ceiling=ceiling)
        least = getattr(tolerance, floor.tolerance)
        lowered = theirs.value < least
        if floor.ruling.status == "pass" or not (rulings := self._rulings(ways, lowered=lowered)):
            return floor
        best = max(rulings, key=lambda one: WORST_FIRST.index(one.status))
        if lowered and not firm:
            own = point(ceiling.estimate, ceiling.unit)
            floor = replace(floor, demand=f"{floor.demand} (or nearly the raters' own {own})")
        if best.status == floor.ruling.status == "fail" and self._is_like_a_rater(ways, least):
            advice = f"One of the raters does no better, so these labels cannot tell. {MEND_LABELS}"
            return replace(floor, ruling=Ruling("inconclusive", advice, needed=math.inf))
        if best.status == "fail" or (floor.ruling.status != "fail" and (firm or not lowered)):
            return floor
        if best.status == "inconclusive":
            return replace(floor, ruling=self._above_chance(floor, best))
        if firm or not lowered:
            advice = (
                f"The judge is level with the raters, so these labels cannot tell. {MEND_LABELS}"
            )
            return replace(floor, ruling=Ruling("inconclusive", advice, needed=math.inf))
        if np.count_nonzero(weights([theirs])) < FEWEST_IN_A_CLASS:
            best = Ruling("inconclusive", f"Use more {_NOUN}.")
        return replace(floor, ruling=self._above_chance(floor, best))

    def _rulings(self, ways: Sequence[Yardstick], *, lowered: bool) -> list[Ruling]:
        """On whether the judge is level with the raters, in each way that is defined."""
        read = ~np.isnan(self.said)
        rulings: list[Ruling] = []
        for way in ways:
            ours = way(self.said[read], self.label[read], self.item[read])
            theirs = way(self.peer[read], self.label[read], self.item[read])
            part = _part(theirs) if lowered else 1
            found = lead(ours, theirs, part)
            filled = way(np.where(read, self.said, self.worst), self.label, self.item)
            worst = lead(filled, way(self.peer, self.label, self.item), part)
            if found.value is None:
                continue
            # It is shown as the judge's own value, against the limit that the raters set.
            bar = part * theirs.value
            found, worst = shifted(found, bar), shifted(worst, bar)
            ruling = rule(found, (bar, math.inf), self.coverage, _NOUN, extremes=[worst])
            rulings.append(replace(ruling, estimate=None, allowed=None) if rulings else ruling)
        return rulings

    def _is_like_a_rater(self, ways: Sequence[Yardstick], least: float) -> bool:
        """Raters draw the line in different places. Only a busy and careful one is an excuse."""
        usual = self.overall(self.peer, self.label, self.item).value
        for seat in np.flatnonzero(np.bincount(self.seat) >= _BUSY * len(self.seat)):
            rows = (self.seat == seat) & ~np.isnan(self.said)
            rest = self.label[rows], self.item[rows]
            careful = self.overall(self.peer[rows], *rest).value >= _LEVEL * usual
            if not (careful and ways[0](self.peer[rows], *rest).value < least):
                continue
            for way in ways:
                ours, theirs = way(self.said[rows], *rest), way(self.peer[rows], *rest)
                if ours.value >= _part(theirs) * theirs.value:
                    return True
        return False

    def _above_chance(self, floor: Floor, ruling: Ruling) -> Ruling:
        """A guess is level with raters who guess."""
        if floor.metric.unit != "score":
            return ruling
        beyond = rule(floor.metric.estimate, (_LEAST_KAPPA, math.inf), self.coverage, _NOUN)
        if beyond.status == "fail":
            advice = f"The raters agree too little to tell a judge from a guess. {MEND_LABELS}"
            return Ruling("inconclusive", advice, needed=math.inf)
        return strictest([ruling, beyond])


def by_rating(floor: Floor) -> Floor:
    """Named apart from the same measure against the commonest label."""
    metric = replace(floor.metric, label=f"{floor.metric.label}, against each rater")
    return replace(floor, name=floor.name + BY_RATING, metric=metric)


def excuse(result: Result, name: str, why: str) -> None:
    """A failed check that the raters' own differences could explain is left open."""
    for place, finding in enumerate(result.findings):
        if (finding.name, finding.status) == (name, "fail"):
            result.findings[place] = replace(
                finding,
                message=f"{why} Taking the labels as they stand: {finding.message}",
                status="inconclusive",
                advice=MEND_LABELS,
                needed=math.inf,
            )


def excuse_groups(
    result: Result,
    items: Sequence[Item],
    judge: Mapping[str, Rows],
    peers: Mapping[str, Rows],
    analysis: Analysis,
) -> None:
    """Unless the judge's errors differ between groups by more than a second rater's do.

    The rows are the ratings that have a second one; `peers` lacks those that the judge lacks.
    """
    if "rater_kappa" not in result.metrics:
        return
    members = group_members(items, analysis)
    # Wrong labels show the more in a judge's figures, the closer it is to the truth.
    ours, theirs = (
        result.metrics[f"{who}_kappa"].estimate.value for who in ("judge_rater", "rater")
    )
    skill = max((ours or 0) / max(theirs or 0, _LEAST_KAPPA / 2), 1)
    excess = {
        key: replace(rows, totals=rows.totals - skill * peers[key].totals, limits=(-skill, skill))
        for key, rows in judge.items()
    }
    own = gaps_of(judge, members)
    for key, found in gaps_of(excess, members).items():
        same_way = surely_apart(own[key]) > 0 and (own[key].value or 0) * (found.value or 0) > 0
        if same_way and stands_apart(found, analysis.tolerance.group_gap):
            return
    why = "The gap between groups may be the labels' own: a second rater shows much the same."
    excuse(result, "group_gap", why)
