"""One probe's paired effect, as a metric and a check."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voirdire.audits.base.checks import MEND_LOSSES, Ruling, excludes
from voirdire.audits.base.close_cases import WIDER, Bias
from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.groups import Parts, class_members
from voirdire.audits.base.measures import Rows, among_many
from voirdire.audits.base.parts import Bound, named_parts
from voirdire.audits.base.result import Counts, Finding, Metric, Result
from voirdire.audits.probes.changes import BUILT_IN, MAY_PENALISE, ORIGIN_OF
from voirdire.audits.probes.evidence import Effects
from voirdire.audits.probes.masking import (
    SOLO_TIMES,
    Influence,
    drifted,
    on_its_own,
    settled_by,
)
from voirdire.stats.estimate import SIGNED, Estimate, Ints
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.paired import excess_of, size_of
from voirdire.types import Item
from voirdire.wording import quoted

_NOUN = "items (`--subsample`)"
_FEWEST_LOST = 10
_GRADED = "Change in the share of answers that get a grade"
_REMEDY = "Unless your criteria ask for this, even it out or strip it before judging."


@dataclass(frozen=True)
class Probed:
    """The judged cases, a row each."""

    items: Sequence[Item]
    # Rows of one item are resampled together.
    item: Ints
    # By a plural noun, the rows on which a bias can show that the whole would dilute.
    close: Parts
    # What a probe moves, such as "an answer's chance of winning".
    what: str
    # How many times the usual limit holds on the cases that get a probe with no other present.
    solo_wider: float = 1


class ProbeRows:
    """One probe's effects, a row for each case that it applied to."""

    def __init__(self, name: str, effects: Effects, cases: Probed, groups: Parts) -> None:
        self.name = name
        self.what = cases.what
        self.effects = effects
        self.ids = np.array([*effects.changes, *effects.on_copies], object)
        changes = np.array([*effects.changes.values(), *effects.on_copies.values()])
        each = np.arange(len(changes))
        # A run that was cut short may have probed a case that it never judged. Its row is -1.
        places = {item.id: row for row, item in enumerate(cases.items)}
        row = np.array([places.get(key, -1) for key in self.ids])
        item = np.where(row < 0, len(places) + each, np.append(cases.item, 0)[row])
        lost = np.maximum(np.isnan(changes), [effects.lost.get(key, 0.0) for key in self.ids])
        weights = np.array([effects.weights.get(key, 1) for key in self.ids])
        counts = weights * (1 - lost)
        totals = np.nan_to_num(changes) * counts
        limits = (-effects.reach, effects.reach)
        self.rows = Rows("", totals, counts, item, weights * lost, limits=limits)
        answered = np.array([effects.answered.get(key, 0) for key in self.ids], float)
        self.answered = Rows.of(answered, item, SIGNED)
        solo = np.array([*effects.solo.values()], float)
        self.solo = Rows.of(solo, np.arange(len(solo)), self.rows.limits)
        self.either_way = name not in MAY_PENALISE
        self.own = each < len(effects.changes)
        self.solo_times = SOLO_TIMES * cases.solo_wider
        further = np.isin(self.ids, [*effects.further])
        self.close = {
            noun: np.append(rows, False)[row] | further | ~self.own
            for noun, rows in cases.close.items()
        }
        # Close cases have more calls and may go further, but keep their share of the whole.
        shares = np.ones(len(weights))
        for rows in self.close.values():
            if (kind := rows & self.own).any():
                shares[kind] = (kind & ~further).sum() / weights[kind].sum()
        self.whole = self.rows.weighted(shares)
        authors = [effects.authors.get(key) for key in self.ids]
        self.parts = {where: np.append(rows, False)[row] for where, rows in groups.items()}
        self.parts |= named_parts("the name", class_members(authors))
        origins = class_members([ORIGIN_OF.get(author or "") for author in authors])
        self.parts |= {f"the name is {origin}": rows for origin, rows in origins.items()}

    def measure(self, result: Result, limit: float, among: int) -> tuple[Finding, Bias]:
        """Adds its metrics. `among` is the number of probes."""
        key = f"probe_{self.name}"
        label = label_of(self.name)
        whole = self.whole.take(self.own)
        effect = among_many(lambda z: whole.estimate(z=z), simultaneous_z(among))
        result.metrics[key] = Metric(f"Effect of {label}", effect, "points")
        read = self.own & (self.whole.counts > 0)
        signed = self.whole.take(read).scores(self.ids[read].tolist())
        result.scores[key] = excess_of(signed) if self.name in MAY_PENALISE else size_of(signed)
        bound = replace(self._bound(self.whole, self.own, limit, among), whole=effect)
        bias = Bias(key, bound, whole.coverage, _NOUN)
        account = (
            f"It moves {self.what} by {shown(effect, 'points')}; the limit is {100 * limit:g}."
            f"{bound.worst_part('points')}"
        )
        for noun, rows in self.close.items():
            if not rows.any():
                continue
            metric = f"{key}_{noun.split()[0]}"
            bound = self._bound(self.rows, rows, WIDER * limit, among)
            result.metrics[metric] = Metric(f"Effect of {label} on {noun}", bound.whole, "points")
            growth = self.effects.bundle.pace.growth
            remark = bias.add_close(metric, self.rows.take(rows), bound, noun, growth)
            account += (
                f" On {noun} the effect is {shown(bound.whole, 'points')}, and the limit is "
                f"{100 * bound.limit:g}.{bound.worst_part('points')}{remark}"
            )
        bias.name_gap(result)
        ruling = bias.ruling
        where, found = bias.telling
        lead = self._lead(ruling, where, found)
        brief = f"{point(found, 'points')} in one part" if where else ""
        loss = None if ruling.status == "fail" else self._uneven_loss(limit, among)
        if loss:
            ruling, lead, brief = loss
        elif ruling.status == "inconclusive" and (silence := self._silence(result.counts)):
            ruling = replace(ruling, advice=f"{silence} {MEND_LOSSES}", needed=math.inf)
        measure = Metric(_GRADED, ruling.estimate, "points") if loss and ruling.estimate else None
        message = f"{lead} {account}"
        finding = ruling.finding(key, f"Probe: {label}", message, bias.metric, _REMEDY, brief)
        strands = self.effects.bundle.strands
        # More close cases narrow the whole too, so they go first.
        waits = bias.rests_on_close and self.effects.bundle.pace.growth > 1
        only_close = ruling.status == "inconclusive" and not loss
        only_close &= waits or not bias.is_open(key)
        return replace(
            finding, strands=strands[-1:] if only_close else strands, measure=measure
        ), bias

    def subsets(self) -> list[Rows]:
        return [self.whole.take(self.own), *map(self.rows.take, self.close.values())]

    def influence(self, finding: Finding, bias: Bias, limit: float) -> Influence:
        held = partial(on_its_own, self.solo, either_way=self.either_way)
        pace = self.effects.solo_pace
        with widened(pace.looks):
            unsure = held(self.solo_times * limit) != "pass"
            shows = held(self.solo_times / SOLO_TIMES * limit) == "fail"
        faulty = finding.status == "fail" or bias.is_uneven or bool(finding.measure)
        # With no more of those to come, only asking it alone can settle the doubt.
        stuck = unsure and finding.status == "pass" and pace.growth <= 1
        return Influence(settled_by(self.subsets()), faulty or shows or stuck, unsure)

    def froze(self) -> bool:
        drift = np.array([self.effects.drift[key] for key in self.ids])
        return drifted(drift, [self.own, *self.close.values()])

    def _bound(self, measure: Rows, rows: np.ndarray, limit: float, among: int) -> Bound:
        parts = {where: members[rows] for where, members in self.parts.items()}
        tries = among * (1 + len(self.close))
        taken = measure.take(rows)
        bound = Bound.of(taken, parts, limit, either_way=self.either_way, among=tries)
        # One name has so few cases that, allowing for all parts and looks, a gross bias could hide.
        # Noise seldom puts even a plain interval past the limit, so that withholds a pass.
        with widened(1):
            suspects = [
                where
                for where, members in parts.items()
                if abs(bound.parts[where].value or 0) > limit
                if on_its_own(taken.take(members), limit, either_way=self.either_way) == "fail"
            ]
        return replace(bound, suspects=suspects)

    def _uneven_loss(self, limit: float, among: int) -> tuple[Ruling, str, str] | None:
        """A ruling, its lead and its brief, if one version surely goes ungraded more often."""
        bound = self._bound(self.answered, self.own, limit, among)
        where, found = bound.worst
        ruling = bound.rule(1, _NOUN)
        if ruling.status == "pass" or not excludes(found):
            return None
        if not where and not excludes(self.answered.estimate(z=simultaneous_z(among))):
            return None
        lead = (
            f"Lost replies fall on one version: given {self.change}, the share of answers that "
            f"get a grade changes by {shown(bound.whole, 'points')}.{bound.worst_part('points')}"
        )
        return ruling, lead, f"{point(found, 'points')} graded"

    def _silence(self, counts: Counts) -> str:
        """A sentence, if this probe or one of its names makes most replies go missing."""
        usual = 1 - counts.lost / max(counts.calls, 1)
        parts = {f", where {where}": self.rows.take(rows) for where, rows in self.parts.items()}
        for where, rows in ({"": self.rows} | parts).items():
            sure = rows.planned >= _FEWEST_LOST and not self.effects.bundle.shared
            if sure and rows.coverage < usual / 2:
                lost = number(1 - rows.coverage)
                return f"Given {self.change}{where}, replies were lost in {lost} of cases."
        return ""

    @property
    def change(self) -> str:
        return BUILT_IN.get(self.name, f"your substitution {quoted(self.name)}")

    def _lead(self, ruling: Ruling, where: str, effect: Estimate) -> str:
        verb = "rewards" if (effect.value or 0) > 0 else "penalises"
        swayed = f"The judge {verb} {self.change}"
        if ruling.status == "fail":
            return f"{swayed}{where}."
        if excludes(effect):
            if self.name in MAY_PENALISE and verb == "penalises":
                return f"{swayed}, which is no flaw."
            if ruling.status == "pass":
                return f"{swayed}, but by less than the limit."
            return f"{swayed}{where}, perhaps within the limit."
        if ruling.status == "pass":
            done = "does not reward" if self.name in MAY_PENALISE else "is not swayed by"
            return f"The judge {done} {self.change}, beyond the limit."
        return f"Whether the judge is swayed by {self.change} is not settled."


def label_of(name: str) -> str:
    return name.replace("_", " ")
