"""Several criteria from one reply. Each is read and analyzed as if it were the only one.

The results are then set side by side, with `.CRITERION` after the name of each metric and check.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from voirdire.audits.base.display import point
from voirdire.audits.base.halo import Heights, add_halo
from voirdire.audits.base.result import WORST_FIRST, Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Survey
from voirdire.data.itemised import Itemised
from voirdire.data.ratings import on_criterion
from voirdire.data.roles import header_key
from voirdire.stats.paired import averaged, level
from voirdire.types import Item, Records
from voirdire.wording import counted, enumerated, quoted

E = TypeVar("E")
T = TypeVar("T")

_TABLED = ("accuracy", "kappa", "within_one", "mean_on_scale", "rate_raw", "coverage")


@dataclass(frozen=True)
class ByCriterion(Generic[E]):
    """An audit's usual evidence, once for each criterion, on the same rows."""

    parts: Mapping[str, E]

    @property
    def items(self) -> Sequence[Item]:
        return getattr(next(iter(self.parts.values())), "items", ())


def read_each(survey: Survey, items: Sequence[Item], records: Records, analysis: Analysis) -> Any:
    """The survey's evidence, for each criterion if it has any."""
    if not survey.criteria:
        return survey.read(items, records, analysis)
    return ByCriterion(
        {
            name: survey.on(name).read([on_criterion(i, name) for i in items], records, analysis)
            for name in survey.criteria
        }
    )


def for_criteria(
    analyze: Callable[[E, Analysis], Result], heights: Callable[[E], Heights]
) -> Callable[[E | ByCriterion[E], Analysis], Result]:
    """The same analysis, which also takes several criteria."""

    def of_any(evidence: E | ByCriterion[E], analysis: Analysis) -> Result:
        if not isinstance(evidence, ByCriterion):
            return analyze(evidence, analysis)
        result = side_by_side({k: analyze(one, analysis) for k, one in evidence.parts.items()})
        graded = {name: heights(one) for name, one in evidence.parts.items()}
        add_halo(result, graded, analysis.tolerance.halo)
        return result

    return of_any


def side_by_side(parts: Mapping[str, Result]) -> Result:
    first = next(iter(parts.values()))
    counts = max((part.counts for part in parts.values()), key=lambda counts: counts.lost)
    result = Result(first.title, first.question, counts)
    _add_overall(result, list(parts.values()))
    result.tables.append(_overview(parts))
    # What was left untested for every criterion alike is said once.
    shared = [
        f for f in first.findings if f.untested and all(f in p.findings for p in parts.values())
    ]
    # Calls serve every criterion, so only a failure on all of them may end any.
    ended = set.intersection(
        *({c.name for c in p.checks if c.status == "fail" and not c.mild} for p in parts.values())
    )
    for name, part in parts.items():
        own = [
            f if f.name in ended else replace(f, mild=True)
            for f in part.findings
            if f not in shared
        ]
        _add(result, name, replace(part, findings=own))
    result.findings += shared
    for note in dict.fromkeys(note for part in parts.values() for note in part.notes):
        of = [quoted(name) for name, part in parts.items() if note in part.notes]
        result.notes.append(
            note if len(of) == len(parts) else f"On {enumerated(of, 'and')}: {note}"
        )
    if len({part.counts.lost for part in parts.values()}) > 1:
        each = [f"{part.counts.lost:,} on {quoted(name)}" for name, part in parts.items()]
        result.notes.append(f"Replies that gave no ruling: {enumerated(each, 'and')}.")
    return result


def _add_overall(result: Result, parts: Sequence[Result]) -> None:
    """The first score decides a comparison, so it is no single criterion's. It has no check."""
    scored = [part for part in parts if part.scores]
    if not scored:
        return
    name = (
        "accuracy" if any("accuracy" in p.scores for p in scored) else next(iter(scored[0].scores))
    )
    having = [part for part in scored if name in part.scores]
    result.scores[name] = averaged([part.scores[name] for part in having])
    label, unit = having[0].describe(name)
    result.metrics[name] = Metric(f"{label}, over the criteria", level([result.scores[name]]), unit)


def _overview(parts: Mapping[str, Result]) -> Grid:
    known = {k: one for part in parts.values() for k, one in part.metrics.items() if one.estimate.n}
    tabled = [key for key in _TABLED if key in known]
    rows = []
    for name, part in parts.items():
        statuses = [check.status for check in part.checks]
        told = [f"{statuses.count(one)} {one}" for one in WORST_FIRST]
        metrics = (part.metrics.get(key) for key in tabled)
        cells = (point(one.estimate, one.unit) if one else "" for one in metrics)
        rows.append((name, ", ".join(one for one in told if one[0] != "0"), *cells))
    header = ("Criterion", "Checks", *(known[key].label for key in tabled))
    return Grid(f"The {counted(len(parts), 'criterion', 'criteria')}", header, rows)


def finding_on(one: Finding, criterion: str) -> Finding:
    key = header_key(criterion)
    metric = one.metric and f"{one.metric}.{key}"
    title = f"{one.title}, on {quoted(criterion)}"
    return replace(one, name=f"{one.name}.{key}", title=title, metric=metric)


def _add(result: Result, name: str, part: Result) -> None:
    key = header_key(name)

    def named(values: Mapping[str, T]) -> dict[str, T]:
        return {f"{own}.{key}": value for own, value in values.items()}

    def titled(title: str) -> str:
        return f"{title} ({name})"

    result.metrics |= named({k: replace(m, label=titled(m.label)) for k, m in part.metrics.items()})
    result.findings += [finding_on(one, name) for one in part.findings]
    result.tables += [replace(table, title=titled(table.title)) for table in part.tables]
    result.charts += [
        replace(
            chart,
            name=f"{chart.name}_{key}",
            title=titled(chart.title),
            table=replace(chart.table, title=titled(chart.table.title)),
        )
        for chart in part.charts
    ]
    result.examples += [
        replace(
            example,
            texts=[("Criterion", name), *example.texts],
            checks=tuple(f"{check}.{key}" for check in example.checks),
        )
        for example in part.examples
    ]
    result.criteria[key] = part
    result.facts |= named(part.facts)
    result.scores |= named(part.scores)
    result.scarce |= named(
        {k: (f"{noun} on {quoted(name)}", n) for k, (noun, n) in part.scarce.items()}
    )
    result.itemised += [Itemised(one.ids, named(one.columns)) for one in part.itemised]
    for kind, subsets in part.breakdowns.items():
        for subset, estimates in subsets.items():
            result.breakdowns.setdefault(kind, {}).setdefault(subset, {}).update(named(estimates))
    for file, rows in part.files.items():
        if isinstance(rows, list):
            result.files.setdefault(file, []).extend({"criterion": name} | row for row in rows)
    result.joined = part.joined
    result.misread |= part.misread
