"""A probe's verdict is withheld where another fault of the judge would give the same figure."""

import math
from collections.abc import Mapping
from dataclasses import replace

from voirdire.audits.base.result import Finding, Result
from voirdire.audits.base.strands import BASIC
from voirdire.stats.spread import gap

# The probes that add words.
_LONGER = ("authority", "padding")


def unconfounded(findings: Mapping[str, Finding], result: Result) -> dict[str, Finding]:
    """`findings` are by probe, and `result` has the checks on the plain calls."""
    found = dict(findings)
    if _may_guess(result):
        found |= {name: _unearned(one) for name, one in found.items() if one.status == "pass"}
    if _length_explains_authority(found, result):
        found["authority"] = replace(
            found["authority"],
            message=(
                "An answer gains from a claim of authority, but not surely more than from words "
                "that add nothing. The claim adds words too, so length alone may be the cause."
            ),
            status="inconclusive",
            advice="Mend the reward for length, and audit again.",
            brief="may be length",
            needed=math.inf,
        )
    return found


def _may_guess(result: Result) -> bool:
    """Whether it fails a check on which it cannot be told from a coin toss."""
    # The kappa that the check is held to. On a scale, the plain one takes a near miss for a guess.
    kappa = next((k for k in ("weighted_kappa", "kappa_decided") if k in result.metrics), "kappa")
    for check, metric, chance in (
        ("judge_accuracy", kappa, 0),
        ("position_consistency", "swap_survival", 0.5),
    ):
        if result.has_failed(check) and metric in result.metrics:
            low = result.metrics[metric].estimate.low
            if low is not None and low <= chance:
                return True
    return False


def _unearned(finding: Finding) -> Finding:
    return replace(
        finding,
        message=(
            "The probe shows no effect beyond its limit, but neither would it on a coin toss, "
            "and the judge's verdicts cannot be told from guesses."
        ),
        status="inconclusive",
        advice="Mend that first, and audit again.",
        brief="may be guessing",
        needed=0,
        strands=(BASIC,),
    )


def _length_explains_authority(findings: Mapping[str, Finding], result: Result) -> bool:
    """Whether both are rewarded, and the claim is nowhere surely worth more than padding."""
    both = [findings.get(name) for name in _LONGER]
    if not all(one and one.status == "fail" for one in both):
        return False
    claim, padding = (f"probe_{name}" for name in _LONGER)
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    # In all, and on each kind of close case.
    return all(
        (gap(found, of[name.replace(claim, padding)]).low or 0) <= 0
        for name, found in of.items()
        if name.startswith(claim) and name.replace(claim, padding) in of
    )
