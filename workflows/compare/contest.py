"""One metric in every arm, and what keeps an arm that leads on it from being called better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Unit
from voirdire.stats.estimate import Estimate
from voirdire.stats.paired import difference, shared_ids
from voirdire.wording import quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.losses import ByArm, Losses, losses, on
from voirdire.workflows.run.subsets import Subset


@dataclass(frozen=True)
class Contest:
    label: str
    unit: Unit
    # On the items that all share.
    scores: ByArm
    # The same under each template, where there were several.
    variants: dict[str, ByArm]
    losses: Losses

    @property
    def change_unit(self) -> Unit:
        return "score" if self.unit == "score" else "points"

    def values(self, arm: str, template: str | None = None) -> list[float]:
        """Each run's value, turned so that more is better."""
        runs = (self.variants[template] if template else self.scores)[arm]
        return [run.value if run.higher_is_better else -run.value for run in runs]

    def by_template(self, arm: str) -> np.ndarray:
        return np.array([np.mean(self.values(arm, template)) for template in self.variants])

    @property
    def ranked(self) -> list[str]:
        return sorted(self.scores, key=lambda arm: -float(np.mean(self.values(arm))))

    def lead(self, ahead: str, behind: str, z: float) -> Estimate:
        """By how much `ahead` is better, whichever way the metric runs."""
        if self.scores[ahead][0].higher_is_better:
            return difference(self.scores[ahead], self.scores[behind], z)
        return difference(self.scores[behind], self.scores[ahead], z)

    def change(self, one: str, other: str, z: float) -> tuple[str, Estimate]:
        """What a reader is shown: the later arm less the earlier, as a night less its baseline."""
        earlier, later = sorted((one, other), key=list(self.scores).index)
        change = difference(self.scores[later], self.scores[earlier], z)
        return f"{quoted(later)} less {quoted(earlier)}", change

    def within(self, subset: Subset) -> "Contest":
        ids = sorted(subset.ids)
        scores = {arm: [run.among(ids) for run in runs] for arm, runs in self.scores.items()}
        return replace(self, scores=scores, variants={})

    def doubt(self, ahead: str, behind: str, z: float, hidden: float = 0) -> str | None:
        """What variation keeps `ahead` from being called better. `hidden` is taken off its lead."""
        lead = self.lead(ahead, behind, z)
        if lead.value is None or lead.low is None or lead.low <= hidden:
            return "is within the variation over items"
        size = lead.value - hidden
        both = (ahead, behind)
        unit: Unit = "score" if self.unit == "score" else "gap"
        if size <= (seeds := max(float(np.ptp(self.values(arm))) for arm in both)):
            return f"is no larger than the spread across seeds, {number(seeds, unit)}"
        if not self.variants:
            return None
        ours, theirs = map(self.by_template, both)
        if (ours - hidden <= theirs).any():
            return "does not hold under every template"
        if size <= (templates := float(max(np.ptp(ours), np.ptp(theirs)))):
            return f"is no larger than the spread across templates, {number(templates, unit)}"
        return None

    def at_worst(self, ahead: str) -> "Contest":
        """With every lost item that can be filled in going against `ahead`."""
        if not self.losses.fills:
            return self
        variants = {k: self.losses.against(ahead, v) for k, v in self.losses.variants.items()}
        return replace(
            self, scores=self.losses.against(ahead, self.losses.scores), variants=variants
        )

    def overturning(self, ahead: str, behind: str, z: float) -> str | None:
        """A doubt, if the lead is gone once every lost reply goes against `ahead`."""
        if not self.at_worst(ahead).doubt(ahead, behind, z, self.losses.hidden(ahead, behind)):
            return None
        lost = " and ".join(
            f"{quoted(arm)} lost {number(share)}"
            for arm in (ahead, behind)
            if (share := self.losses.share(arm))
        )
        return f"the lost items could overturn: {lost} of them"

    def objection(self, ahead: str, behind: str, z: float) -> str | None:
        return self.doubt(ahead, behind, z) or self.overturning(ahead, behind, z)

    def front(self, z: float) -> tuple[list[str], list[str]]:
        """The arms that the leader clearly beats come second; first, all that beat each of them."""
        best, *rest = self.ranked
        beaten = [arm for arm in rest if not self.objection(best, arm, z)]
        tied = [arm for arm in rest if arm not in beaten]
        ahead = [arm for arm in tied if not any(self.objection(arm, one, z) for one in beaten)]
        return [best, *ahead], beaten


def contests(arms: Sequence[Arm], audit: str, *, any_basis: bool) -> dict[str, Contest]:
    """The metrics that every run has, on one basis and on shared items."""
    results = [run.results[audit] for arm in arms for run in arm.runs]
    found: dict[str, Contest] = {}
    for name in results[0].scores:
        every = [result.scores[name] for result in results if name in result.scores]
        alike = any_basis or len({scores.basis for scores in every}) == 1
        if len(every) < len(results) or not alike or not (ids := shared_ids(every)):
            continue
        scores = {a.name: [run.results[audit].scores[name] for run in a.runs] for a in arms}
        # The variants are those of the first metric.
        variants = {} if found else dict(_variants(arms, audit))
        shared = on(scores, ids)
        if not any(np.isnan(run.value) for runs in shared.values() for run in runs):
            label, unit = results[0].describe(name)
            found[name] = Contest(
                label=label,
                unit=unit,
                scores=shared,
                variants={template: on(by_arm, ids) for template, by_arm in variants.items()},
                losses=losses(arms, audit, name, variants, leading=not found),
            )
    return found


def _variants(arms: Sequence[Arm], audit: str) -> Iterator[tuple[str, ByArm]]:
    by_arm = {arm.name: [run.results[audit].variants for run in arm.runs] for arm in arms}
    every = [variants for runs in by_arm.values() for variants in runs]
    for template in every[0]:
        if all(template in variants for variants in every):
            yield template, {arm: [run[template] for run in runs] for arm, runs in by_arm.items()}
