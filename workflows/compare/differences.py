"""Paired differences between arms in one audit, and whether any of them names a winner."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Chart, Counts, Finding, Grid, Metric, Result, Series
from voirdire.reading.reasoning import CAUSES
from voirdire.stats.estimate import Estimate
from voirdire.stats.paired import difference, level
from voirdire.wording import counted, enumerated, quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import Contest
from voirdire.workflows.compare.losses import causes_of

_MOST_UNREAD = 0.05


def compare_audit(
    arms: Sequence[Arm], audit: str, found: dict[str, Contest], z: float, *, one_template: bool
) -> Result:
    runs = [run.results[audit] for arm in arms for run in arm.runs]
    sizes = [len(next(iter(c.scores.values()))[0].ids) for c in found.values()]
    lost: dict[str, Any] = {
        cause: sum(getattr(run.counts, cause) for run in runs) for cause in ("calls", *CAUSES)
    }
    counts = Counts(max(sizes, default=0), **lost)
    result = Result(runs[0].title, "Which arm does better on the same items?", counts)
    if counts.items < (most := max(run.counts.items for run in runs)):
        result.notes.append(
            f"The runs share {counts.items:,} usable items of up to {most:,}. The other "
            f"{most - counts.items:,} are left out of every arm's score."
        )
    if missing := sorted({name for run in runs for name in run.scores} - found.keys()):
        names = ", ".join(f"`{name}`" for name in missing)
        result.notes.append(f"Not every arm gives {names} on the same basis, so that is left out.")
    winners = {name: _add_contest(result, name, contest, z) for name, contest in found.items()}
    result.facts = {"winner": next(iter(winners.values()), None), "winners": winners}
    result.findings += _unread(arms, audit)
    if found:
        _add_tables(result, audit, found, z)
        if one_template and not next(iter(found.values())).variants:
            result.notes.append("One template was used here, so another might change the ranking.")
    return result


def _unread(arms: Sequence[Arm], audit: str) -> Iterator[Finding]:
    for arm in arms:
        own = [run.results[audit].counts for run in arm.runs]
        if (share := sum(c.lost for c in own) / max(sum(c.calls for c in own), 1)) > _MOST_UNREAD:
            message = (
                f"{number(share)} of the replies of {quoted(arm.name)} could not be used "
                f"({causes_of(arm, audit)}), which is no measure of its skill."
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
    doubts = {arm: doubt for arm in rest if (doubt := contest.objection(best, arm, z))}
    rival = next(iter(doubts), rest[0])
    between, change = contest.change(best, rival, z)
    gap = shown(change, contest.change_unit)
    result.metrics[f"{name}_difference"] = Metric(
        "The leader less its rival", gaps[best, rival], contest.change_unit
    )
    if doubts:
        message = f"{between} is {gap}, which {doubts[rival]}. So neither is called better."
        message += " That does not show that they are equally good."
    else:
        repeated = min(map(len, contest.scores.values())) > 1
        sources = {"items": True, "seeds": repeated, "templates": bool(contest.variants)}
        cleared = enumerated([source for source, varies in sources.items() if varies], "and")
        message = (
            f"{quoted(best)} is better: {between} is {gap}. "
            f"That clears the variation over {cleared}."
        )
        if any(contest.losses.share(arm) for arm in ranked):
            message += " The lost items could not overturn it."
        if not repeated:
            message += " With one run an arm, change from run to run is not measured."
    brief = f"no winner, {gap}" if doubts else f"{quoted(best, 40)} wins; {between} is {gap}"
    if doubts and (partial := partial_order(contest, z)):
        message = f"{partial}. {message}"
        brief = f"no single winner; {partial}"
    result.findings.append(Finding(name, contest.label, message, f"{name}_difference", brief=brief))
    if contest.variants:
        _add_ranking(result, contest)
    return None if doubts else best


def partial_order(contest: Contest, z: float) -> str:
    """Which arms clearly beat which, and by how much. A tie at the top does not undo that."""
    ahead, beaten = contest.front(z)
    if not beaten:
        return ""
    closest = shown(contest.lead(ahead[-1], beaten[0], z), contest.change_unit)
    leaders, others = (enumerated(list(map(quoted, arms)), "and") for arms in (ahead, beaten))
    verb = "each beat" if len(ahead) > 1 else "beats"
    more = " at the narrowest" if len(ahead) + len(beaten) > 2 else ""
    return f"{leaders} {verb} {others}, by {closest}{more}"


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


def _add_tables(result: Result, audit: str, found: dict[str, Contest], z: float) -> None:
    arms = result.breakdowns["arms"]
    first = next(iter(found.values()))
    rows = {c.label: {arm: arms[arm][name] for arm in arms} for name, c in found.items()}
    units = {contest.label: contest.unit for contest in found.values()}
    table = [(label, *(shown(e, units[label]) for e in of.values())) for label, of in rows.items()]
    result.tables.append(Grid("Each arm, as the mean of its runs", ("Metric", *arms), table))
    gaps = [
        (
            c.label,
            f"{later} less {earlier}",
            shown(c.change(earlier, later, z)[1], c.change_unit),
        )
        for earlier, later in combinations(arms, 2)
        for c in found.values()
    ]
    result.tables.append(Grid("Paired differences", ("Metric", "Arms", "Difference"), gaps))
    if first.variants:
        title = f"{first.label}: each template"
        result.charts.append(_chart(audit, title, "Template", result.breakdowns["templates"]))
    elif shares := {label: of for label, of in rows.items() if units[label] == "share"}:
        result.charts.append(_chart(audit, "Each arm", "Metric", shares))


def _chart(audit: str, title: str, kind: str, levels: dict[str, dict[str, Estimate]]) -> Chart:
    """`levels` is by template or metric, as `kind` says, and then by arm."""
    arms = list(next(iter(levels.values())))
    caption = "The arms share their items, so a gap can be real even where the lines overlap."
    series = [Series.of(arm, (of[arm] for of in levels.values())) for arm in arms]
    rows = [(name, *(shown(of[arm]) for arm in arms)) for name, of in levels.items()]
    table = Grid(title, (kind, *arms), rows)
    return Chart(
        name=f"{audit}_arms",
        title=title,
        caption=caption,
        series=series,
        table=table,
        categories=list(levels),
        style="rows",
    )
