"""Paired differences between arms in one audit, and whether any of them names a winner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from voirdire.audits.checks import excludes
from voirdire.audits.compare.conditions import Arm
from voirdire.audits.result import Chart, Counts, Finding, Metric, Result, Series, Table, Unit
from voirdire.audits.wording import counted, enumerated, number, quoted, shown
from voirdire.stats.estimate import Estimate
from voirdire.stats.paired import Scores, difference, level, shared_ids

# By arm, the scores of each of its runs, on the items that all share.
ByArm = dict[str, list[Scores]]
_MOST_UNREAD = 0.05
_CAUSES = ("calls", "unparsed", "refused", "truncated", "failed")


@dataclass(frozen=True)
class Contest:
    """One metric."""

    label: str
    unit: Unit
    scores: ByArm
    # The same under each template, where there were several.
    variants: dict[str, ByArm]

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

    def doubt(self, ahead: str, behind: str, gap: Estimate) -> str | None:
        """What keeps `ahead` from being called better than `behind`."""
        if not excludes(gap):
            return "is within the variation over items"
        size, both = abs(gap.value or 0), (ahead, behind)
        unit: Unit = "score" if self.unit == "score" else "gap"
        if size <= (seeds := max(float(np.ptp(self.values(arm))) for arm in both)):
            return f"is no larger than the spread across seeds, {number(seeds, unit)}"
        if not self.variants:
            return None
        ours, theirs = map(self.by_template, both)
        if (ours <= theirs).any():
            return "does not hold under every template"
        if size <= (templates := float(max(np.ptp(ours), np.ptp(theirs)))):
            return f"is no larger than the spread across templates, {number(templates, unit)}"
        return None


def contests(arms: Sequence[Arm], audit: str, *, any_basis: bool) -> dict[str, Contest]:
    """The metrics that every run has, on one basis and on shared items."""
    results = [run.results[audit] for arm in arms for run in arm.runs]
    found: dict[str, Contest] = {}
    for name in results[0].scores:
        every = [result.scores[name] for result in results if name in result.scores]
        alike = any_basis or len({scores.basis for scores in every}) == 1
        if len(every) < len(results) or not alike or not (ids := shared_ids(every)):
            continue
        scores = {a.name: [run.results[audit].scores[name].on(ids) for run in a.runs] for a in arms}
        # The variants are those of the first metric.
        variants = {} if found else _variants(arms, audit, ids)
        if not any(np.isnan(run.value) for runs in scores.values() for run in runs):
            found[name] = Contest(*results[0].describe(name), scores, variants)
    return found


def _variants(arms: Sequence[Arm], audit: str, ids: Sequence[str]) -> dict[str, ByArm]:
    by_arm = {arm.name: [run.results[audit].variants for run in arm.runs] for arm in arms}
    every = [variants for runs in by_arm.values() for variants in runs]
    return {
        template: {arm: [run[template].on(ids) for run in runs] for arm, runs in by_arm.items()}
        for template in every[0]
        if all(template in variants for variants in every)
    }


def compare_audit(arms: Sequence[Arm], audit: str, found: dict[str, Contest], z: float) -> Result:
    runs = [run.results[audit] for arm in arms for run in arm.runs]
    sizes = [len(next(iter(c.scores.values()))[0].ids) for c in found.values()]
    lost: dict[str, Any] = {
        cause: sum(getattr(run.counts, cause) for run in runs) for cause in _CAUSES
    }
    counts = Counts(max(sizes, default=0), **lost)
    result = Result(runs[0].title, "Which arm does better on the same items?", counts)
    if counts.items < (most := max(run.counts.items for run in runs)):
        result.notes.append(
            f"The runs share {counts.items:,} usable items of up to {most:,}. The other "
            f"{most - counts.items:,} are left out of every arm."
        )
    if missing := sorted({name for run in runs for name in run.scores} - found.keys()):
        names = ", ".join(f"`{name}`" for name in missing)
        result.notes.append(f"Not every arm gives {names} on the same basis, so that is left out.")
    winners = {name: _add_contest(result, name, contest, z) for name, contest in found.items()}
    result.facts = {"winner": next(iter(winners.values()), None), "winners": winners}
    result.findings += _unread(arms, audit)
    if found:
        _add_tables(result, audit, found)
    return result


def _unread(arms: Sequence[Arm], audit: str) -> Iterator[Finding]:
    for arm in arms:
        own = [run.results[audit].counts for run in arm.runs]
        unread = {cause: n for cause in _CAUSES[1:] if (n := sum(getattr(c, cause) for c in own))}
        if (share := sum(unread.values()) / max(sum(c.calls for c in own), 1)) > _MOST_UNREAD:
            causes = ", ".join(f"{n:,} {cause}" for cause, n in unread.items())
            message = (
                f"{number(share)} of the replies of {quoted(arm.name)} could not be used "
                f"({causes}), which is no measure of its skill."
            )
            yield Finding("unread_replies", "Replies not used", message, status="inconclusive")


def _add_contest(result: Result, name: str, contest: Contest, z: float) -> str | None:
    best, *rest = ranked = contest.ranked
    gaps = {
        (one, other): difference(contest.scores[one], contest.scores[other], z)
        for one, other in combinations(ranked, 2)
    }
    levels, differences = (result.breakdowns.setdefault(key, {}) for key in ("arms", "differences"))
    for arm, runs in contest.scores.items():
        levels.setdefault(arm, {})[name] = level(runs)
    for (one, other), estimate in gaps.items():
        differences.setdefault(f"{one} less {other}", {})[name] = estimate
    doubts = {arm: doubt for arm in rest if (doubt := contest.doubt(best, arm, gaps[best, arm]))}
    rival = next(iter(doubts), rest[0])
    gap = shown(gaps[best, rival], contest.change_unit)
    result.metrics[f"{name}_difference"] = Metric(
        "The leader less its rival", gaps[best, rival], contest.change_unit
    )
    if doubts:
        between = f"{quoted(best)} less {quoted(rival)} is {gap}"
        message = f"{between}, which {doubts[rival]}. So neither is called better."
    else:
        repeated = min(map(len, contest.scores.values())) > 1
        sources = {"items": True, "seeds": repeated, "templates": bool(contest.variants)}
        cleared = enumerated([source for source, varies in sources.items() if varies], "and")
        message = (
            f"{quoted(best)} is better, at {gap} against {quoted(rival)}. "
            f"That clears the variation over {cleared}."
        )
        if not repeated:
            message += " With one run an arm, change from run to run is not measured."
    brief = f"{'no winner' if doubts else quoted(best, 40)}, {gap}"
    result.findings.append(Finding(name, contest.label, message, f"{name}_difference", brief=brief))
    if contest.variants:
        _add_ranking(result, contest)
    return None if doubts else best


def _add_ranking(result: Result, contest: Contest) -> None:
    means = np.array([contest.by_template(arm) for arm in contest.ranked])
    rises = np.diff(means, axis=0) > 0
    turned = [template for n, template in enumerate(contest.variants) if rises[:, n].any()]
    message = f"The ranking is the same under all {counted(len(contest.variants), 'template')}."
    if turned:
        message = f"The ranking changes with the template, under {', '.join(map(quoted, turned))}."
    brief = "changes" if turned else "the same"
    result.findings.append(Finding("ranking", "Ranking across templates", message, brief=brief))
    result.breakdowns["templates"] = {
        template: {arm: level(runs) for arm, runs in by_arm.items()}
        for template, by_arm in contest.variants.items()
    }


def _add_tables(result: Result, audit: str, found: dict[str, Contest]) -> None:
    arms, first = result.breakdowns["arms"], next(iter(found.values()))
    rows = {c.label: {arm: arms[arm][name] for arm in arms} for name, c in found.items()}
    units = {contest.label: contest.unit for contest in found.values()}
    table = [(label, *(shown(e, units[label]) for e in of.values())) for label, of in rows.items()]
    result.tables.append(Table("Each arm, as the mean of its runs", ("Metric", *arms), table))
    gaps = [
        (found[name].label, pair, shown(gap, found[name].change_unit))
        for pair, of in result.breakdowns["differences"].items()
        for name, gap in of.items()
    ]
    result.tables.append(Table("Paired differences", ("Metric", "Arms", "Difference"), gaps))
    if first.variants:
        result.charts.append(_chart(audit, first, result.breakdowns["templates"]))
    else:
        result.notes.append("One template was used here, so another might change the ranking.")


def _chart(audit: str, contest: Contest, levels: dict[str, dict[str, Estimate]]) -> Chart:
    """`levels` is by template, then by arm."""
    title, arms = f"{contest.label}: each template", list(contest.scores)
    caption = "The arms share their items, so a gap can be real even where the lines overlap."
    series = [Series.of(arm, (of[arm] for of in levels.values())) for arm in arms]
    rows = [(template, *map(shown, of.values())) for template, of in levels.items()]
    table = Table(title, ("Template", *arms), rows)
    return Chart(f"{audit}_arms", title, caption, "", "", series, table, list(levels), "rows")
