"""Whether one criterion drags the grades on the others along (Thorndike's halo, 1920)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import point, shown
from voirdire.audits.base.measures import among_many
from voirdire.audits.base.raters import raters_of
from voirdire.audits.base.result import WORST_FIRST, Example, Finding, Grid, Metric, Result
from voirdire.audits.base.survey import case_texts
from voirdire.stats.correlation import pearson
from voirdire.stats.estimate import Estimate, Floats, Ints, shifted
from voirdire.stats.halo import drag, from_label_noise
from voirdire.stats.norms import simultaneous_z
from voirdire.types import Item
from voirdire.wording import quoted

_TITLE = "One criterion sways another"
# A lone rater's labels may be this unreliable, as when one pass or fail in nine is wrong.
_LONE_RELIABILITY = 0.6
_NOUN = "items with both labels"


@dataclass(frozen=True)
class Heights:
    """One criterion, a row an item, from 0 to 1. NaN is a lost reply, or no label."""

    items: Sequence[Item]
    said: Floats
    # The mean of the ratings.
    label: Floats
    item: Ints
    # The share of the labels' variance that is no noise. One rater does not show it.
    reliability: float | None


def heights_of(
    said: Floats,
    items: Sequence[Item],
    item: Ints,
    code: Callable[[str], float | None],
    top: float = 1,
) -> Heights:
    """`said`, and a label's number from `code`, run from 0 to `top`."""
    coded = {gold: code(gold) for gold in {one.gold for one in items} if gold}
    label = np.array([coded.get(one.gold or "") for one in items], float)
    raters = raters_of(items, code)
    if not (raters and raters.enough and np.ptp(raters.value[raters.one])):
        return Heights(items, said / top, label / top, item, None)
    sizes = np.bincount(raters.row, minlength=len(items))
    rated = np.flatnonzero(sizes)
    label[rated] = np.bincount(raters.row, raters.value)[rated] / sizes[rated]
    noise = np.mean((raters.value[raters.one] - raters.value[raters.other]) ** 2) / 2
    share = noise * np.mean(1 / sizes[rated]) / max(float(np.nanvar(label)), 1e-9)
    return Heights(items, said / top, label / top, item, float(1 - share))


@dataclass(frozen=True)
class _Drag:
    source: str
    target: str
    estimate: Estimate
    ruling: Ruling
    # Between the two criteria.
    of_grades: Estimate
    of_labels: Estimate


def add_halo(result: Result, criteria: Mapping[str, Heights], limit: float) -> None:
    pairs = list(permutations(criteria, 2))
    labelled = [p for p in pairs if (~np.isnan(criteria[p[0]].label + criteria[p[1]].label)).any()]
    if len(labelled) < len(pairs):
        result.findings.append(_untested(partly=bool(labelled)))
    if not labelled:
        return
    z = simultaneous_z(len(labelled))
    drags = [_measured(criteria, source, target, limit, z) for source, target in labelled]
    worst = min(
        drags, key=lambda one: (WORST_FIRST.index(one.ruling.status), -abs(one.estimate.value or 0))
    )
    source, target = quoted(worst.source), quoted(worst.target)
    lead = {
        "fail": f"The judge lets {source} sway its ruling on {target}.",
        "inconclusive": f"Whether {source} sways its ruling on {target} is not settled.",
        "pass": "The judge keeps the criteria apart.",
    }[worst.ruling.status]
    message = (
        f"{lead} Between items with the same label on {target}, the best on {source} get "
        f"{shown(worst.estimate, 'points')} more on {target} than the worst; the limit is "
        f"{100 * limit:g}."
    )
    remedy = f"Grade {target} in a call of its own, or say in the rubric what it leaves out."
    result.metrics["halo"] = Metric("Sway of one criterion on another", worst.estimate, "points")
    result.findings.append(worst.ruling.finding("halo", _TITLE, message, "halo", remedy))
    if worst.ruling.status == "fail":
        result.examples.append(_example(criteria, worst))
    result.breakdowns["halo"] = {
        f"{one.source} on {one.target}": {
            "halo": one.estimate,
            "grade_correlation": one.of_grades,
            "label_correlation": one.of_labels,
        }
        for one in drags
    }
    header = ("Criterion", "Sways", "By", "Correlation of grades", "Correlation of labels")
    rows = [
        (
            one.source,
            one.target,
            shown(one.estimate, "points"),
            point(one.of_grades, "score"),
            point(one.of_labels, "score"),
        )
        for one in drags
    ]
    result.tables.append(Grid("How far each criterion sways the others", header, rows))


def _example(criteria: Mapping[str, Heights], found: _Drag) -> Example:
    """The item whose ruling strayed furthest from its label, the way that the other one lies."""
    other, own = criteria[found.source], criteria[found.target]
    pull = (other.label - own.label) * np.sign(found.estimate.value or 0)
    row = int(np.nanargmax(pull * (own.said - own.label)))
    item = own.items[row]
    labels = [f"{criteria[k].items[row].gold} on {quoted(k)}" for k in (found.source, found.target)]
    gist = (
        f"Item {quoted(item.id)} is labelled {' but '.join(labels)}, and the ruling on "
        f"{quoted(found.target)} went with the other."
    )
    texts = case_texts(item) + [
        (f"Label on {k}", criteria[k].items[row].gold or "") for k in (found.source, found.target)
    ]
    return Example("A ruling that another criterion swayed", texts, checks=("halo",), gist=gist)


def _untested(*, partly: bool) -> Finding:
    return Finding(
        name="halo_unlabelled" if partly else "halo",
        title=_TITLE + (", where labels lack" if partly else ""),
        message="Whether one criterion sways another was not tested unless both have labels.",
        advice="Label each criterion on the same rows.",
        brief="not tested",
        untested=True,
    )


def _measured(
    criteria: Mapping[str, Heights], source: str, target: str, limit: float, z: float
) -> _Drag:
    other, own = criteria[source], criteria[target]
    planned = ~np.isnan(own.label + other.label)
    rows = planned & ~np.isnan(own.said)
    values = own.said[rows], own.label[rows], other.label[rows]
    found = among_many(lambda z: drag(*values, own.item[rows], z), z)
    reliability = _LONE_RELIABILITY if own.reliability is None else own.reliability
    spurious = from_label_noise(*values, reliability) if rows.any() else 0
    # Several raters show how much of it is the labels' doing.
    known = 0 if own.reliability is None else spurious
    found = shifted(found, -known)
    coverage = rows.sum() / planned.sum()
    # A lost grade may have gone wherever the other label pointed.
    filled = np.where(rows, own.said, other.label)[planned]
    worst = drag(filled, own.label[planned], other.label[planned], own.item[planned])
    extremes = [shifted(worst, -known)] if coverage < 1 else []
    ruling = rule(found, (-limit, limit), coverage, _NOUN, extremes=extremes)
    if ruling.status == "fail" and own.reliability is None:
        allowed = (min(-limit, spurious), max(limit, spurious))
        if (wider := rule(found, allowed, coverage, _NOUN)).status != "fail":
            advice = (
                f"Wrong labels on {quoted(target)} could give as much. A second rater's labels "
                "would tell."
            )
            needed = wider.needed if wider.status == "inconclusive" else np.inf
            ruling = replace(ruling, status="inconclusive", advice=advice, needed=needed)
    both = rows & ~np.isnan(other.said)
    names = ("one criterion", "the other")
    return _Drag(
        source=source,
        target=target,
        estimate=found,
        ruling=ruling,
        of_grades=pearson(own.said[both], other.said[both], own.item[both], names),
        of_labels=pearson(own.label[both], other.label[both], own.item[both], names),
    )
