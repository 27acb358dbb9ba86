"""Each probe's paired effect, as a metric and a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from voirdire.audits.checks import excludes, rule
from voirdire.audits.probes.changes import BUILT_IN
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.wording import counted, quoted, shown
from voirdire.stats.estimate import Estimate, mean
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.paired import shares, size_of


@dataclass
class Effects:
    # By id, for each item on which the probe's calls were read.
    changes: dict[str, float] = field(default_factory=dict)
    # The items that the probe applies to.
    planned: int = 0
    # The largest change that one item can show.
    reach: float = 0.5


def add_probes(
    result: Result, audit: str, probes: Mapping[str, Effects], what: str, tolerance: float
) -> None:
    """`what` is the thing that a probe moves, such as "an answer's chance of winning"."""
    tried = {name: effects for name, effects in probes.items() if effects.planned}
    if idle := [quoted(name) for name in probes if name not in tried]:
        result.notes.append(f"No answer could take the probe {' or '.join(idle)}.")
    if not tried:
        return
    z = simultaneous_z(len(tried))
    found = {name: mean([*e.changes.values()], (-e.reach, e.reach), z) for name, e in tried.items()}
    for name, effect in found.items():
        result.metrics[f"probe_{name}"] = Metric(f"Effect of {_label(name)}", effect, "points")
        signed = shares(list(tried[name].changes), list(tried[name].changes.values()))
        result.scores[f"probe_{name}"] = size_of(signed)
        result.findings.append(_finding(name, effect, tried[name].planned, what, tolerance))
    title, labels = "What changes of form do to the verdict", list(map(_label, found))
    rows: list[tuple[str, ...]] = [
        (_label(name), f"{effect.n:,}", shown(effect, "points")) for name, effect in found.items()
    ]
    result.charts.append(
        Chart(
            f"{audit}_probes",
            title,
            f"A fair judge has every effect near 0. The intervals hold for the "
            f"{counted(len(found), 'probe')} at once.",
            f"Change in {what} (points)",
            "",
            [Series.of("Effect", found.values())],
            Table(title, ("Probe", "Items", "Effect"), rows),
            labels,
            "effects",
        )
    )


def _label(name: str) -> str:
    return name.replace("_", " ")


def _finding(name: str, effect: Estimate, planned: int, what: str, tolerance: float) -> Finding:
    ruling = rule(effect, (-tolerance, tolerance), effect.n / planned, "items (`--subsample`)")
    change = BUILT_IN.get(name, f"your substitution {quoted(name)}")
    verb = "rewards" if (effect.value or 0) > 0 else "penalises"
    if ruling.status == "pass":
        lead = f"The judge is not swayed by {change}."
    elif ruling.status == "fail":
        lead = f"The judge {verb} {change}."
    elif excludes(effect):
        lead = f"The judge {verb} {change}, perhaps within the limit."
    else:
        lead = f"Whether the judge is swayed by {change} is not settled."
    message = (
        f"{lead} It moves {what} by {shown(effect, 'points')}; the limit is {100 * tolerance:g}."
    )
    remedy = "Unless your criteria ask for this, even it out or strip it before judging."
    key = f"probe_{name}"
    return ruling.finding(key, f"Probe: {_label(name)}", message, key, remedy)
