"""The gate: is a later arm worse than the first, which stands for things as they are?

A check fails if the arm is worse beyond noise, and passes if a worsening by the margin is ruled
out. Unlike a win, a failure need not clear the spread across seeds, or noise would be a defence.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.quality import FEWEST_IN_A_CLASS
from voirdire.audits.base.result import WORST_FIRST, Counts, Finding, Metric, Result, Unit
from voirdire.audits.catalog import survey_of
from voirdire.errors import InputError
from voirdire.stats.estimate import Estimate, bounded, mean
from voirdire.stats.paired import difference, level
from voirdire.stats.spread import gap
from voirdire.wording import counted, enumerated, first_few, quoted, suggestion, within_sentence
from voirdire.workflows.compare.changed import add_changes
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import Contest
from voirdire.workflows.compare.losses import causes_of, lost_share
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.compare.verdict import is_behind, metrics_by_subset
from voirdire.workflows.run.conclude import GATE
from voirdire.workflows.run.settings import MARGIN

# By audit, then by metric.
Contests = Mapping[str, Mapping[str, Contest]]

_LOST = "lost_replies"
# How often noise alone may fail the leading metric, and again how often all else together.
_FALSE_ALARMS = 0.025
_REMEDY = "Read the cases that broke, and mend the change or leave it out."


def _leading(found: Contests) -> tuple[str, str]:
    """The audit and the metric that say most about being right. Empty if there is none."""
    every = [(audit, name) for audit, contests in found.items() for name in contests]
    return next((pair for pair in every if pair[1] == "accuracy"), next(iter(every), ("", "")))


def gate(arms: Sequence[Arm], found: Contests, settings: CompareSettings) -> Result:
    first, *later = arms
    known = [_LOST, *(f"{a}.{name}" for a in found for name in (*found[a], _LOST))]
    known += [name for contests in found.values() for name in contests]
    for name in sorted(settings.margin.keys() - set(known)) if "margin" in settings.given else ():
        raise InputError(
            f"`--margin`: no metric is called {quoted(name)}. {suggestion(name, known)}"
        )
    result = Result("The gate", "Is a later arm worse than the first?", Counts(0, 0))
    audit, name = _leading(found)
    leading = {}
    for place, arm in enumerate(later, 2):
        challenge = _Challenge(
            first=first,
            arm=arm,
            found=found,
            margins=settings.margin,
            alarms=_FALSE_ALARMS / len(later),
            place=place if len(later) > 1 else None,
            result=result,
        )
        result.findings += challenge.checks()
        leading[arm.name] = challenge.name_of(audit, name)
    if audit:
        add_changes(result, arms, audit, found[audit][name], leading)
    statuses = {check.status for check in result.checks}
    result.facts["status"] = next(s for s in WORST_FIRST if s in statuses)
    return result


def gate_verdict(result: Result, arms: Sequence[Arm], winner: str | None) -> tuple[str, str]:
    """A headline, and the sentences behind it."""
    first, *later = (quoted(arm.name) for arm in arms)
    status = result.facts["status"]
    deciding = [check for check in result.checks if check.status == status]
    titles = first_few([within_sentence(check.title) for check in deciding])
    said = [f"{one.title}: {one.message}" for one in deciding[: 1 if status == "pass" else 2]]
    said += [one.message for one in result.findings if not one.status]
    some = later[0] if len(later) == 1 else "a later arm"
    if status == "fail":
        headline = f"{some[0].upper()}{some[1:]} is worse than {first}: {titles}."
    elif status == "inconclusive":
        headline = f"This run cannot tell whether {some} is worse than {first}: {titles}."
    elif winner and winner != arms[0].name:
        headline = f"{quoted(winner)} is better than {first}, and nothing got worse by its margin."
    else:
        verb = "is" if len(later) == 1 else "are"
        headline = f"{enumerated(later, 'and')} {verb} as good as {first}, within the margins."
    return headline, " ".join(said)


def leave_to_the_gate(contests: Result) -> None:
    """The gate gives each change. A second interval for it would read as a contradiction."""
    winners = contests.facts["winners"]
    assert isinstance(winners, dict)
    for place, one in enumerate(contests.findings):
        if one.name in winners:
            brief = f"{quoted(winners[one.name])} wins" if winners[one.name] else "no winner"
            message = f"Naming a winner takes the wider intervals of the table. By those: {brief}."
            contests.findings[place] = replace(one, message=message, brief=brief)


@dataclass(frozen=True)
class _Challenge:
    """One later arm against the first."""

    first: Arm
    arm: Arm
    found: Contests
    margins: Mapping[str, float]
    alarms: float
    # Its place among the arms, where there are several later ones.
    place: int | None
    result: Result

    def checks(self) -> Iterator[Finding]:
        # Each audit has its metrics, its lost replies and its parts.
        others = sum(len(contests) + 2 for contests in self.found.values()) - 1
        share = self.alarms / others
        for audit, contests in self.found.items():
            for name in contests:
                leads = (audit, name) == _leading(self.found)
                yield self._metric(audit, name, _z(self.alarms if leads else share))
            yield self._lost(audit, _z(share))
            yield from self._parts(audit, share)
            yield from self._scarce(audit)
            runs = (self.first.runs[0], self.arm.runs[0])
            scored = {name for run in runs for name in run.results[audit].scores}
            if missing := scored - contests.keys():
                names = enumerated([f"`{name}`" for name in sorted(missing)], "and")
                message = f"Not every arm gives {names} on the same items and basis."
                advice = "See the report of each run for what kept it from being measured."
                yield self._open(audit, "unmeasured", "Metrics not compared", message, advice)
        audit, name = _leading(self.found)
        if name.endswith("_consistency") or name.startswith(("probe_", "effect_", "flips_")):
            message = "No item has a label, so a change that is wrong more often would not show."
            advice = "Add labels to the data."
            yield self._open(audit, "labels", "Right answers", message, advice)

    def _scarce(self, audit: str) -> Iterator[Finding]:
        """A rate that is compared on a few cases shows its doubt in its own interval."""
        for name, (noun, cases) in self.first.runs[0].results[audit].scarce.items():
            if name not in self.found[audit]:
                message = (
                    f"The labels show {f'only {cases:,}' if cases else 'no'} {noun}, so a change "
                    "that misgrades those was not tested."
                )
                advice = f"Add {FEWEST_IN_A_CLASS} or more {noun} to the cases."
                title = noun[0].upper() + noun[1:]
                yield replace(self._open(audit, name, title, message, advice), brief="not tested")

    def _metric(self, audit: str, name: str, z: float) -> Finding:
        contest = self.found[audit][name]
        old, new = self.first.name, self.arm.name
        margin = self._margin(audit, name)
        worst = contest.at_worst(new).lead(new, old, z)
        # The first arm's unread replies are its own fault, and no doubt on a share of the later.
        hidden = 0 if contest.losses.fills else contest.losses.hidden(new, old)
        if worst.value is not None and worst.low is not None and worst.high is not None:
            worst = bounded(worst.value, worst.low - hidden, worst.high, worst.n, (-2, 2))
        ruling = _rule(contest.lead(new, old, z), margin, [worst])
        change = difference(contest.scores[new], contest.scores[old], z)
        before, after = (point(level(contest.scores[arm]), contest.unit) for arm in (old, new))
        message = (
            f"From {before} with {quoted(old)} to {after} with {quoted(new)}, a change of "
            f"{shown(change, contest.change_unit)} on {counted(change.n, 'item')}. "
            f"{_reading(ruling, margin, contest.change_unit)}"
        )
        metric = Metric("Change", change, contest.change_unit)
        rises = contest.scores[new][0].higher_is_better
        return self._check(
            audit, name, contest.label, message, ruling, metric, _REMEDY, rises=rises
        )

    def _lost(self, audit: str, z: float) -> Finding:
        """A metric that leaves unread replies out would not show that there are more of them."""
        old, new = (_lost_replies(arm, audit, z) for arm in (self.first, self.arm))
        margin = self._margin(audit, _LOST)
        ruling = _rule(_less(old, new), margin)
        causes = causes_of(self.arm, audit)
        message = (
            f"From {point(old)} with {quoted(self.first.name)} to {point(new)} with "
            f"{quoted(self.arm.name)}{causes and f' ({causes})'}. "
            f"{_reading(ruling, margin, 'points')}"
        )
        remedy = (
            "Ask for the answer in the form that was read before. A rerun retries failed calls."
        )
        metric = Metric("Change", _less(new, old), "points")
        return self._check(
            audit, _LOST, "Unusable replies", message, ruling, metric, remedy, rises=False
        )

    def _parts(self, audit: str, alarms: float) -> Iterator[Finding]:
        analysis = self.first.runs[0].analysis
        items = self.first.runs[0].items.get(survey_of(audit), ())
        if not (metrics := metrics_by_subset(items, self.found[audit], analysis)):
            return
        old, new = self.first.name, self.arm.name
        limit = analysis.tolerance.group_gap
        z = _z(alarms / len(metrics))
        worse = []
        perhaps = []
        for subset, name in metrics:
            contest = self.found[audit][name]
            lead = contest.within(subset).lead(new, old, z)
            _, change = contest.within(subset).change(old, new, z)
            phrase = f"{subset.title}, at {shown(change, contest.change_unit)} in `{name}`"
            if is_behind(lead, limit) and lead.high is not None:
                worse.append(phrase)
            elif (lead.value or 0) < -limit:
                perhaps.append(phrase)
        size = f"{number(limit, 'gap')} points"
        ruling = Ruling("pass")
        message = f"No class or group was seen to fall by more than {size}."
        if worse:
            ruling = Ruling("fail")
            message = f"{quoted(new)} is worse in {first_few(worse)}."
        elif perhaps:
            ruling = Ruling("inconclusive", "More items of those kinds would decide.")
            message = f"{quoted(new)} may be worse in {first_few(perhaps)}."
        yield Finding(
            name=self.name_of(audit, "parts"),
            title=self._title(audit, "Classes and groups"),
            message=message,
            status=ruling.status,
            advice=_REMEDY if worse else ruling.advice,
            brief=f"fell in {len(worse or perhaps):,}" if worse or perhaps else "none fell",
        )

    def _check(
        self,
        audit: str,
        name: str,
        title: str,
        message: str,
        ruling: Ruling,
        metric: Metric,
        remedy: str,
        *,
        rises: bool,
    ) -> Finding:
        """`rises` is whether more of the metric is better."""
        key = self.name_of(audit, name)
        self.result.metrics[key] = metric
        # The ruling is on a lead, where more is better. A reader is shown the change itself.
        if ruling.allowed and not rises:
            ruling = replace(ruling, allowed=(-ruling.allowed[1], 0 - ruling.allowed[0]))
        ruling = replace(ruling, estimate=metric.estimate)
        return ruling.finding(key, self._title(audit, title), message, key, remedy)

    def _open(self, audit: str, name: str, title: str, message: str, advice: str) -> Finding:
        return Finding(
            name=self.name_of(audit, name),
            title=self._title(audit, title),
            message=message,
            status="inconclusive",
            advice=advice,
            brief="not measured",
        )

    def _margin(self, audit: str, name: str) -> float:
        return self.margins.get(f"{audit}.{name}", self.margins.get(name, MARGIN))

    def name_of(self, audit: str, name: str) -> str:
        parts = (GATE, self.place, audit if len(self.found) > 1 else None, name)
        return "_".join(str(part) for part in parts if part)

    def _title(self, audit: str, title: str) -> str:
        if len(self.found) > 1:
            title += f" in `{audit}`"
        return f"{title} with {quoted(self.arm.name)}" if self.place else title


def _z(alarms: float) -> float:
    return NormalDist().inv_cdf(1 - alarms)


def _rule(lead: Estimate, margin: float, extremes: Sequence[Estimate] = ()) -> Ruling:
    if lead.high is not None and lead.high < 0:
        return Ruling("fail", estimate=lead, allowed=(0, math.inf))
    # Past the margin, more items would show a fall, so it is 0 that they must clear.
    fell = lead.value is not None and lead.value < -margin / 2
    if fell and lead.low is not None and lead.low < -margin:
        return rule(lead, (0, math.inf), 1, "items")
    return rule(lead, (-margin, math.inf), 1, "items", extremes=extremes)


def _reading(ruling: Ruling, margin: float, unit: Unit) -> str:
    size = number(margin, unit) if unit == "score" else f"{100 * margin:g} points"
    return {
        "fail": "That is worse beyond noise.",
        "pass": f"A worsening by {size} is ruled out.",
        "inconclusive": f"A worsening by {size} is neither shown nor ruled out.",
    }[ruling.status]


def _lost_replies(arm: Arm, audit: str, z: float) -> Estimate:
    """As if an item's replies were lost together, which gives the widest interval."""
    items = min(run.results[audit].counts.items for run in arm.runs)
    share = float(np.mean([lost_share(run, audit) for run in arm.runs]))
    return mean(np.clip(share * items - np.arange(items), 0, 1), z=z)


def _less(ours: Estimate, theirs: Estimate) -> Estimate:
    return replace(gap(ours, theirs), n=min(ours.n, theirs.n))
