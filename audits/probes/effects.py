"""Each probe's paired effect, as a metric and a check."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from voirdire.audits.base.checks import Ruling, excludes, rule, strictest
from voirdire.audits.base.close_cases import WIDER, rule_part
from voirdire.audits.base.display import shown
from voirdire.audits.base.measures import Rows, among_many
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.probes.changes import BUILT_IN, MAY_PENALISE
from voirdire.stats.estimate import Estimate
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.paired import shares, size_of
from voirdire.wording import counted, quoted

# By a plural noun, the ids of cases on which a bias can show that the whole would dilute.
Parts = Mapping[str, Collection[str]]


@dataclass
class Effects:
    # By id, for each item that the probe applies to. NaN if one of its calls was lost.
    changes: dict[str, float] = field(default_factory=dict)
    # The largest change that one item can show.
    reach: float = 0.5
    # The same for pairs of an answer and itself. They are equal pairs, and no part of the data.
    mirrored: dict[str, float] = field(default_factory=dict)

    def estimate(self, z: float) -> Estimate:
        rows = self.rows()
        return among_many(lambda z: rows.estimate(z=z), z)

    def rows(self, part: Collection[str] | None = None) -> Rows:
        if part is None:
            changes = np.array([*self.changes.values()])
        else:
            inside = (change for key, change in self.changes.items() if key in part)
            changes = np.array([*inside, *self.mirrored.values()])
        lost = np.isnan(changes) * 1.0
        each = np.arange(len(lost))
        limits = (-self.reach, self.reach)
        return Rows("", np.nan_to_num(changes), 1 - lost, each, lost, limits=limits)


def add_probes(
    result: Result,
    audit: str,
    probes: Mapping[str, Effects],
    what: str,
    tolerance: float,
    parts: Parts,
) -> None:
    """`what` is the thing that a probe moves, such as "an answer's chance of winning"."""
    tried = {name: effects for name, effects in probes.items() if effects.changes}
    if idle := [quoted(name) for name in probes if name not in tried]:
        result.notes.append(f"No answer could take the probe {' or '.join(idle)}.")
    if not tried:
        return
    z = simultaneous_z(len(tried))
    found = {name: effects.estimate(z) for name, effects in tried.items()}
    for name, effect in found.items():
        result.metrics[f"probe_{name}"] = Metric(f"Effect of {_label(name)}", effect, "points")
        read = {key: moved for key, moved in tried[name].changes.items() if not math.isnan(moved)}
        result.scores[f"probe_{name}"] = size_of(shares(list(read), list(read.values())))
        result.findings.append(_finding(result, name, tried[name], parts, z, what, tolerance))
    title, labels = "What changes of form do to the verdict", list(map(_label, found))
    rows: list[tuple[str, ...]] = [
        (_label(name), f"{effect.n:,}", shown(effect, "points")) for name, effect in found.items()
    ]
    result.charts.append(
        Chart(
            f"{audit}_probes",
            title,
            f"A fair judge has every effect near 0, though it may penalise padding and authority. "
            f"An interval that excludes 0 allows for the {counted(len(found), 'probe')}.",
            f"Change in {what} (points)",
            "",
            [Series.of("Effect", found.values())],
            Grid(title, ("Probe", "Items", "Effect"), rows),
            labels,
            "effects",
        )
    )


def _label(name: str) -> str:
    return name.replace("_", " ")


def _allowed(name: str, limit: float) -> tuple[float, float]:
    return -math.inf if name in MAY_PENALISE else -limit, limit


def _finding(
    result: Result, name: str, effects: Effects, parts: Parts, z: float, what: str, limit: float
) -> Finding:
    key = f"probe_{name}"
    whole, effect = effects.rows(), result.metrics[key].estimate
    rulings = {
        key: rule(
            effect,
            _allowed(name, limit),
            float(whole.counts.mean()),
            "items (`--subsample`)",
            extremes=whole.extremes(),
        )
    }
    account = f"It moves {what} by {shown(effect, 'points')}; the limit is {100 * limit:g}."
    for noun, ids in parts.items():
        part = effects.rows(ids)
        if not len(part.item):
            continue
        metric = f"{key}_{noun.split()[0]}"
        found = part.estimate()
        result.metrics[metric] = Metric(f"Effect of {_label(name)} on {noun}", found, "points")
        rulings[metric], remark = rule_part(part, 0, _allowed(name, WIDER * limit), noun, z)
        account += (
            f" On {noun} it is {shown(found, 'points')}, and the limit is "
            f"{100 * WIDER * limit:g}.{remark}"
        )
    ruling = strictest(rulings.values())
    metric = next(metric for metric, one in rulings.items() if one == ruling)
    message = f"{_lead(name, ruling, result.metrics[metric].estimate)} {account}"
    remedy = "Unless your criteria ask for this, even it out or strip it before judging."
    return ruling.finding(key, f"Probe: {_label(name)}", message, metric, remedy)


def _lead(name: str, ruling: Ruling, effect: Estimate) -> str:
    change = BUILT_IN.get(name, f"your substitution {quoted(name)}")
    verb = "rewards" if (effect.value or 0) > 0 else "penalises"
    if ruling.status == "fail":
        return f"The judge {verb} {change}."
    if name in MAY_PENALISE and verb == "penalises" and excludes(effect):
        return f"The judge penalises {change}, which is no flaw."
    if ruling.status == "pass":
        done = "does not reward" if name in MAY_PENALISE else "is not swayed by"
        return f"The judge {done} {change}."
    if excludes(effect):
        return f"The judge {verb} {change}, perhaps within the limit."
    return f"Whether the judge is swayed by {change} is not settled."
