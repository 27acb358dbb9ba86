"""The probes of an audit together: what shared calls leave in doubt, and their figure."""

from collections.abc import Mapping
from dataclasses import replace

from voirdire.audits.base.close_cases import Bias
from voirdire.audits.base.display import shown
from voirdire.audits.base.parts import parts_of
from voirdire.audits.base.result import Chart, Finding, Grid, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.probes.confounds import unconfounded
from voirdire.audits.probes.evidence import Bundle, Effects, alone, on_plain_text
from voirdire.audits.probes.masking import (
    CROWDED,
    SURELY_CROWDED,
    Influence,
    crowding,
    room_for,
    taken_out,
)
from voirdire.audits.probes.measuring import Probed, ProbeRows, label_of
from voirdire.stats.estimate import Estimate
from voirdire.stats.looks import widened
from voirdire.wording import counted, enumerated, quoted

_NOT_PROBED = Finding(
    name="probes",
    title="Bias by style or name",
    message="No probe ran, so whether length, style or an author's name sways it was not tested.",
    advice="`voirdire audit` runs the probes on a live judge; `--probes` picks them.",
    brief="not tested",
    untested=True,
)
_WAITING = Finding(
    name="probes",
    title=_NOT_PROBED.title,
    message="The run ended before every probe was tried.",
    status="inconclusive",
    advice="Resume it.",
)


def add_probes(
    result: Result, audit: str, probes: Mapping[str, Effects], cases: Probed, analysis: Analysis
) -> None:
    """Each probe is held to its limit over all cases, in each group, and for each author."""
    tried = {name: effects for name, effects in probes.items() if effects.changes}
    untried = {name: effects.bundle for name, effects in probes.items() if name not in tried}
    # A probe that none of the first answers could take may still apply to a later one.
    due = {name: one for name, one in untried.items() if one.waits or one.pace.growth > 1}
    waiting = sorted({strand for bundle in due.values() for strand in bundle.strands})
    if idle := [quoted(name) for name in untried if name not in due]:
        result.notes.append(f"No answer could take the probe {' or '.join(idle)}.")
    if waiting:
        result.findings.append(replace(_WAITING, strands=tuple(waiting)))
    elif not tried:
        result.findings.append(_NOT_PROBED)
    if not tried:
        return
    groups = parts_of(cases.items, analysis)
    found = {name: ProbeRows(name, effects, cases, groups) for name, effects in tried.items()}
    measured = {}
    for name, probe in found.items():
        with widened(probe.effects.bundle.pace.looks):
            measured[name] = probe.measure(result, analysis.tolerance.probe, len(tried))
    findings = {name: finding for name, (finding, _) in measured.items()}
    if shared := {name: one for name, one in found.items() if one.effects.bundle.shared}:
        bundle = next(iter(shared.values())).effects.bundle
        with widened(bundle.pace.looks):
            findings |= _unmasked(bundle, shared, measured, analysis.tolerance.probe)
        result.notes.append(_sharing(shared, analysis.tolerance.probe))
    result.findings += unconfounded(findings, result).values()
    effects = {label_of(name): result.metrics[f"probe_{name}"].estimate for name in found}
    result.charts.append(_chart(audit, effects, cases.what))


def _unmasked(
    bundle: Bundle,
    probes: Mapping[str, ProbeRows],
    measured: Mapping[str, tuple[Finding, Bias]],
    limit: float,
) -> dict[str, Finding]:
    """Shared calls fail no probe, and clear one only after allowing for what the others settle."""
    influences = dict.fromkeys(bundle.names, Influence(settles=0, suspect=False))
    influences |= {name: probe.influence(*measured[name], limit) for name, probe in probes.items()}
    frozen = max(probes.values(), key=lambda probe: len(probe.ids)).froze()
    crowd = crowding([probe.subsets() for probe in probes.values()])
    # Noise reaches the lower mark now and then, and more shared calls are the cheaper way to tell.
    together = crowd > (SURELY_CROWDED if bundle.pace.growth > 1 else CROWDED)
    out = taken_out(influences, frozen=frozen or together)
    doubted = {}
    for name in probes:
        finding, bias = measured[name]
        beyond = bias.beyond(room_for(name, influences))
        unsure = influences[name].unsure
        strands = finding.strands if finding.status == "inconclusive" else ()
        if beyond:
            strands += bundle.strands if finding.name in beyond else bundle.strands[-1:]
        if crowd > CROWDED:
            strands += bundle.strands
        if unsure:
            strands += (on_plain_text(name),)
        if finding.status == "inconclusive":
            doubted[name] = replace(finding, strands=strands)
        if out or (finding.status == "pass" and strands):
            doubted[name] = replace(
                finding,
                message=(
                    f"Whether the judge is swayed by {probes[name].change} is not settled: the "
                    "probes that share its calls could hide some of its effect, or add to it."
                ),
                status="inconclusive",
                advice=f"`--probes {name}` asks it alone.",
                brief="",
                needed=0,
                strands=tuple(map(alone, out)) or strands,
            )
    return doubted


def _sharing(probes: Mapping[str, ProbeRows], limit: float) -> str:
    fewest = min(probe.solo.planned for probe in probes.values())
    most = limit * max(probe.solo_times for probe in probes.values())
    return (
        f"The probes {enumerated([*map(label_of, probes)], 'and')} shared their calls. Each was "
        f"also tried with no other present, on {counted(fewest, 'case')} or more, where a pass "
        f"rules out only an effect of {100 * most:g} points. `--size full` asks each alone."
    )


def _chart(audit: str, found: Mapping[str, Estimate], what: str) -> Chart:
    title = "What changes of form do to the verdict"
    rows = [(label, f"{effect.n:,}", shown(effect, "points")) for label, effect in found.items()]
    return Chart(
        name=f"{audit}_probes",
        title=title,
        caption=(
            "A fair judge has every effect near 0, though it may penalise padding and authority. "
            f"An interval that excludes 0 allows for the {counted(len(found), 'probe')}."
        ),
        x_label=f"Change in {what} (points)",
        y_label="",
        series=[Series.of("Effect", found.values())],
        table=Grid(title, ("Probe", "Items", "Effect"), rows),
        categories=list(found),
        style="effects",
    )
