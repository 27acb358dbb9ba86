"""Calibration by group and over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import MOST_DRAWN, Split, stands_apart, surely_apart
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.calibration import findings
from voirdire.stats.estimate import Estimate, Floats
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.groups import Cohort, compare_groups
from voirdire.stats.ranges import ranges, sort_out
from voirdire.wording import counted, enumerated, quoted

_MOST_NAMED = 6


@dataclass(frozen=True)
class Flaw:
    """A part whose own confidence is off, or may be, by the limits that the whole is held to."""

    name: str
    sure: bool
    # A clause that names the part.
    told: str
    remedy: str = findings.RECALIBRATE


@dataclass(frozen=True)
class Breakdown:
    """The rows to split, and the terms on which their parts are compared."""

    data: Forecasts
    # Which rows of the evidence those are.
    rows: np.ndarray
    # All rows of the evidence, with the lost ones at each extreme.
    extremes: Sequence[Forecasts]
    edges: Floats
    limits: Tolerances
    coverage: float
    event: bool
    # If the whole fails, a part that fails too does not differ by that alone.
    whole_fails: bool

    @property
    def rate(self) -> str:
        return "Base rate" if self.event else "Accuracy"

    @property
    def tolerance(self) -> float:
        return self.limits.group_gap

    def add(self, result: Result, noun: str, title: str, split: Split) -> list[Flaw]:
        """`split` covers all rows of the evidence. The flaws come with the sure ones first."""
        names = split[0]
        part = split[1][self.rows]
        present, index = np.unique(part[part >= 0], return_inverse=True)
        if len(present) < 2:
            result.notes.append(f"The usable rows have one {noun}, so there is nothing to compare.")
            return []
        found = compare_groups(self.data.where(part >= 0), index, self.edges)
        groups = dict(zip((names[i] for i in present), found, strict=True))
        seen = (self._flaw(name, group, len(groups)) for name, group in groups.items())
        flaws = {} if self.whole_fails else {flaw.name: flaw for flaw in seen if flaw}
        for name in flaws:
            if remedy := self._beyond_repair({name: groups[name]}):
                flaws[name] = replace(flaws[name], remedy=remedy)
        odd = {name: group for name, group in groups.items() if self._differs(group)}
        odd |= {name: groups[name] for name, flaw in flaws.items() if flaw.sure}
        rulings = self._rulings(groups, split, flaws)
        widest = max(odd or groups, key=lambda name: _surely_apart(groups[name]))
        key = f"{noun}_gap"
        label = f"Gap of the {noun} that stands out most"
        result.metrics[key] = Metric(label, groups[widest].difference, "points")
        result.facts[f"{key}_{noun}"] = widest
        result.findings.append(self._finding(noun, title, odd, rulings, flaws))
        result.charts.append(self._chart(noun, groups, odd))
        result.breakdowns[f"{noun}s"] = {
            name: {
                self.rate.lower().replace(" ", "_"): group.rate,
                "mean_confidence": group.confidence,
                "ece": group.ece,
                "overconfidence": group.gap,
                "difference": group.difference,
            }
            for name, group in groups.items()
        }
        result.facts[f"{noun}s_that_differ"] = sorted(odd, key=lambda k: -_surely_apart(odd[k]))
        return sorted(flaws.values(), key=lambda flaw: not flaw.sure)

    def _flaw(self, name: str, group: Cohort, parts: int) -> Flaw | None:
        bins = ranges(group.data)
        where = f"in {quoted(name, 60)}"
        found = sort_out(bins, self.limits.range_gap, event=self.event, parts=parts)
        error = f"{where} the average gap is {shown(group.ece, 'score')}"
        if (group.ece.low or 0) > self.limits.ece and not found.off:
            return Flaw(name, True, error)
        if worst := found.off or found.doubtful:
            claim = findings.claim(bins[worst[0]], event=self.event)
            return Flaw(name, bool(found.off), f"{where}, when it says {claim}")
        # Noise inflates a small part's error, so a doubt needs an interval clear of 0.
        if (group.ece.value or 0) > self.limits.ece and (group.ece.low or 0) > self.limits.ece / 4:
            return Flaw(name, False, error)
        return None

    def _beyond_repair(self, groups: dict[str, Cohort]) -> str:
        """Advice for those of the parts in which no calibrator could help."""
        names = [quoted(k, 60) for k, one in groups.items() if findings.never_right(one.rate.value)]
        if self.event or not names:
            return ""
        where = enumerated(names[:_MOST_NAMED], "and")
        return f"In {where} it is almost never right. Do not use its answers there."

    def _differs(self, group: Cohort) -> bool:
        apart = stands_apart(group.difference, self.tolerance)
        return (group.stands_out and apart) or group.excess_ece > self.tolerance

    def _rulings(
        self, groups: dict[str, Cohort], split: Split, flaws: dict[str, Flaw]
    ) -> dict[str, Ruling]:
        names, part = split
        planned = np.bincount(part + 1, minlength=len(names) + 1)[1:]
        shifts = self._shifts(split) if self.extremes else np.zeros((len(names), 0))
        allowed = (-self.tolerance, self.tolerance)
        rulings = {}
        for name, rows, moves in zip(names, planned, shifts, strict=True):
            group = groups.get(name)
            flaw = flaws.get(name)
            where = quoted(name, 40)
            if group is None:
                rulings[name] = Ruling("inconclusive", f"No row in {where} could be used.")
                continue
            coverage = min(self.coverage, group.rows / rows)
            extremes = [_moved(group.difference, move) for move in moves]
            ruling = rule(
                group.difference, allowed, coverage, f"items in {where}", extremes=extremes
            )
            off = group.excess_ece > self.tolerance or (flaw and flaw.sure)
            if off and ruling.status != "fail":
                ruling = Ruling("fail")
            elif flaw and ruling.status == "pass":
                ruling = Ruling(
                    "inconclusive", f"More items would decide: {flaw.told}.", findings.TO_HALVE
                )
            rulings[name] = ruling
        return rulings

    def _shifts(self, split: Split) -> Floats:
        """[part, way]: how far the lost rows could raise, and lower, its gap against the rest's."""
        names, part = split

        def gaps(data: Forecasts, index: np.ndarray) -> Floats:
            residuals = (data.confidence - data.outcome)[: len(index)]
            sums = np.bincount(index + 1, residuals, len(names) + 1)[1:]
            sizes = np.bincount(index + 1, minlength=len(names) + 1)[1:]
            rest = (sums.sum() - sums) / (sizes.sum() - sizes).clip(1)
            return np.array([sums / sizes.clip(1), rest])

        up, down = (gaps(data, part) - gaps(self.data, part[self.rows]) for data in self.extremes)
        return np.column_stack([up[0] - down[1], down[0] - up[1]])

    def _finding(
        self,
        noun: str,
        title: str,
        odd: dict[str, Cohort],
        rulings: dict[str, Ruling],
        flaws: dict[str, Flaw],
    ) -> Finding:
        among = f"of {counted(len(rulings), noun)}"
        if odd:
            ranked = sorted(odd, key=lambda name: -_surely_apart(odd[name]))
            parts = [_describe(name, odd[name], flaws.get(name)) for name in ranked[:_MOST_NAMED]]
            if len(odd) > _MOST_NAMED:
                parts.append(f"and {len(odd) - _MOST_NAMED} more")
            verb = "differs" if len(odd) == 1 else "differ"
            message = f"{len(odd)} {among} {verb} from the rest: {'; '.join(parts)}."
        else:
            message = f"None {among} is shown to be calibrated differently from the rest."
        message += f" This allows for the number of {noun}s."
        ranked = sorted(odd, key=lambda name: rulings[name].status != "fail")
        open_ = [name for name in (*ranked, *rulings) if rulings[name].status != "pass"]
        ruling = rulings[open_[0]] if open_ else max(rulings.values(), key=_reach)
        if ruling.status == "fail" and open_[0] not in odd:
            ruling = replace(ruling, status="inconclusive")
        remedy = self._remedy(noun, odd)
        return ruling.finding(f"{noun}_calibration", title, message, f"{noun}_gap", remedy)

    def _remedy(self, noun: str, odd: dict[str, Cohort]) -> str:
        unusable = self._beyond_repair(odd)
        if unusable and all(findings.never_right(group.rate.value) for group in odd.values()):
            return unusable
        which = "the other groups" if unusable else "these groups"
        how = "on recent data" if noun == "period" else f"for each of {which} apart"
        return f"{unusable} Recalibrate and set thresholds {how}.".strip()

    def _chart(self, noun: str, groups: dict[str, Cohort], odd: dict[str, Cohort]) -> Chart:
        title = "Confidence and outcomes " + ("over time" if noun == "period" else "by group")
        rows: list[tuple[str, ...]] = [
            (
                name,
                f"{group.rate.n:,}",
                shown(group.rate),
                shown(group.confidence),
                shown(group.ece, "score"),
                "differs" if name in odd else "",
            )
            for name, group in groups.items()
        ]
        header = (noun.capitalize(), "Items", self.rate, "Mean confidence", "ECE", "")
        drawn = set(sorted(groups, key=lambda name: -_surely_apart(groups[name]))[:MOST_DRAWN])
        names = [name for name in groups if name in drawn]
        series = [
            Series.of(self.rate, [groups[name].rate for name in names]),
            Series.of("Mean confidence", [groups[name].confidence for name in names]),
        ]
        caption = "Where the two are apart, confidence is off. The ECE intervals hold all at once."
        if len(names) < len(groups):
            caption += f" The figure shows the {len(names)} that stand out most."
        table = Grid(title, header, rows)
        chart = Chart(
            name=f"calibration_{noun}s",
            title=title,
            caption=caption,
            x_label="",
            y_label="",
            series=series,
            table=table,
            categories=names,
        )
        return chart if noun == "period" else replace(chart, style="rows")


def _describe(name: str, group: Cohort, flaw: Flaw | None) -> str:
    if _surely_apart(group) > 0:
        way = "more" if (group.difference.value or 0) > 0 else "less"
        return (
            f"{quoted(name, 60)} is {way} confident for the same results, at "
            f"{shown(group.difference, 'points')}"
        )
    if flaw:
        return flaw.told
    return f"{quoted(name, 60)} has a larger error, {shown(group.ece, 'score')}"


def _reach(ruling: Ruling) -> float:
    found = ruling.estimate
    return max(found.high or 0, -(found.low or 0)) if found else 0


def _moved(estimate: Estimate, by: float) -> Estimate:
    return estimate.mapped(lambda part: part + by)


def _surely_apart(group: Cohort) -> float:
    return surely_apart(group.difference)
