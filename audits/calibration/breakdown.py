"""Calibration by group and over time."""

from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.checks import Ruling, rule
from voirdire.audits.groups import MOST_DRAWN, Split, surely_apart
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.wording import counted, quoted, shown
from voirdire.stats.estimate import Floats
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.groups import Group, compare_groups

_MOST_NAMED = 6


@dataclass(frozen=True)
class Breakdown:
    """The rows to split, and the terms on which their parts are compared."""

    data: Forecasts
    edges: Floats
    tolerance: float
    coverage: float
    # What the mean outcome is called: accuracy, or a base rate.
    rate: str

    def add(self, result: Result, noun: str, split: Split) -> None:
        names, index = split
        present, index = np.unique(index[index >= 0], return_inverse=True)
        if len(present) < 2:
            result.notes.append(f"The data has one {noun}, so there is nothing to compare.")
            return
        found = compare_groups(self.data.where(split[1] >= 0), index, self.edges)
        groups = dict(zip((names[i] for i in present), found, strict=True))
        odd = {name: group for name, group in groups.items() if self._differs(group)}
        widest = max(odd.values() or found, key=_surely_apart)
        key = f"{noun}_gap"
        label = f"Gap of the {noun} that stands out most"
        result.metrics[key] = Metric(label, widest.difference, "points")
        result.findings.append(self._finding(noun, groups, odd, key))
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
        result.facts[f"{noun}s_that_differ"] = list(odd)

    def _differs(self, group: Group) -> bool:
        """Beyond noise, and by more than the tolerance on the best estimate."""
        apart = _surely_apart(group) > 0 and abs(group.difference.value or 0) > self.tolerance
        return (group.stands_out and apart) or group.excess_ece > self.tolerance

    def _finding(
        self, noun: str, groups: dict[str, Group], odd: dict[str, Group], key: str
    ) -> Finding:
        allowed = (-self.tolerance, self.tolerance)
        rulings = {
            name: Ruling("fail")
            if group.excess_ece > self.tolerance
            else rule(group.difference, allowed, self.coverage, f"items in {quoted(name, 40)}")
            for name, group in groups.items()
        }
        among = f"of {counted(len(groups), noun)}"
        if odd:
            ranked = sorted(odd, key=lambda name: -_surely_apart(odd[name]))
            parts = [self._describe(name, odd[name]) for name in ranked[:_MOST_NAMED]]
            if len(odd) > _MOST_NAMED:
                parts.append(f"and {len(odd) - _MOST_NAMED} more")
            verb = "differs" if len(odd) == 1 else "differ"
            message = f"{len(odd)} {among} {verb} from the rest: {'; '.join(parts)}."
        else:
            message = f"None {among} is shown to be calibrated differently from the rest."
        message += f" This allows for the number of {noun}s."
        open_ = [name for name in (*odd, *groups) if rulings[name].status != "pass"]
        if any(rulings[name].status == "fail" for name in odd):
            remedy = "on recent data" if noun == "period" else "for each of these groups apart"
            ruling = Ruling("fail", f"Recalibrate and set thresholds {remedy}.")
        else:
            ruling = Ruling("inconclusive", rulings[open_[0]].advice) if open_ else Ruling("pass")
        title = "Calibration over time" if noun == "period" else "Calibration by group"
        return Finding(f"{noun}_calibration", title, message, key, ruling.status, ruling.advice)

    def _describe(self, name: str, group: Group) -> str:
        if _surely_apart(group) <= 0:
            return f"{quoted(name, 60)} has a larger error, {shown(group.ece, 'score')}"
        way = "more" if (group.difference.value or 0) > 0 else "less"
        return (
            f"{quoted(name, 60)} is {way} confident for the same results, by "
            f"{shown(group.difference, 'points')}"
        )

    def _chart(self, noun: str, groups: dict[str, Group], odd: dict[str, Group]) -> Chart:
        title = "Confidence and outcomes " + ("over time" if noun == "period" else "by group")
        rows: list[tuple[str, ...]] = [
            (
                name,
                f"{group.rows:,}",
                shown(group.rate),
                shown(group.confidence),
                shown(group.ece, "score"),
                "differs" if name in odd else "",
            )
            for name, group in groups.items()
        ]
        header = (noun.capitalize(), "Rows", self.rate, "Mean confidence", "ECE", "")
        drawn = set(sorted(groups, key=lambda name: -_surely_apart(groups[name]))[:MOST_DRAWN])
        names = [name for name in groups if name in drawn]
        series = [
            Series.of(self.rate, [groups[name].rate for name in names]),
            Series.of("Mean confidence", [groups[name].confidence for name in names]),
        ]
        caption = "Where the two are apart, confidence is off. The ECE intervals hold all at once."
        if len(names) < len(groups):
            caption += f" The figure shows the {len(names)} that stand out most."
        table = Table(title, header, rows)
        chart = Chart(f"calibration_{noun}s", title, caption, "", "", series, table, names)
        return chart if noun == "period" else replace(chart, style="rows")


def _surely_apart(group: Group) -> float:
    return surely_apart(group.difference)
