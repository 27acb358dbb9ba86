"""Whether to weight the votes: yes, no, or what run would tell."""

import math

from voirdire.audits.base.checks import LEAST_COVERAGE, rule
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Metric
from voirdire.audits.cisc.votes import WORTHWHILE, Weighted, best_gain
from voirdire.audits.paths.pool import Pool
from voirdire.stats.estimate import Estimate

# The paper's budget of 10 paths, and room for majority voting to catch up with it.
_AMPLE_PATHS = 30


def weighting(pool: Pool, metrics: dict[str, Metric], cisc: Weighted) -> tuple[str, Finding]:
    """`weight`, `majority` or `undecided`, and that advice in words."""
    assert pool.method
    vote = cisc.vote
    gain = f"At {vote.budget} paths it changes accuracy by {shown(vote.gain, 'points')}."
    if vote.helps:
        return "weight", _helps(metrics, cisc, pool.size, gain)
    best = best_gain(pool, pool.method, vote.budget)
    message = f"Weighting by confidence is not shown to save paths here. {gain}"
    # With more paths, each adds less, so a smaller gain spares as many.
    worthwhile = WORTHWHILE if vote.budget <= 5 else WORTHWHILE / 2
    if best.high is not None and best.high < worthwhile and pool.coverage >= LEAST_COVERAGE:
        message += (
            f" At no temperature can it gain more than {number(best.high, 'gap')} points there; "
            f"{number(worthwhile, 'gap')} would be worth the ratings."
        )
        advice = "Use plain majority voting, and spare the rating calls."
        title = "Weighting shows no gain"
        found = Finding("weighting", title, message, "accuracy_gain", None, advice, prominent=True)
        return "majority", found
    message += " Nor is a worthwhile gain ruled out."
    advice = (
        f"This run cannot tell which vote is better. {_what_would_decide(best, worthwhile, pool)}"
    )
    title = "Weighting is undecided"
    return "undecided", Finding("weighting", title, message, "accuracy_gain", None, advice)


def _what_would_decide(best: Estimate, worthwhile: float, pool: Pool) -> str:
    # Aim at the nearer verdict: a gain shown, or a worthwhile one ruled out.
    promising = (best.value or 0) > worthwhile / 2
    allowed = (0, math.inf) if promising else (-math.inf, worthwhile)
    advice = rule(best, allowed, pool.coverage, "questions").advice
    return advice or f"About {2 * len(pool.items):,} questions would decide."


def _helps(metrics: dict[str, Metric], cisc: Weighted, size: int, gain: str) -> Finding:
    against = cisc.vote.against_majority
    needed = f"more than {size}" if against.matched[0] > size else f"{against.matched[0]:.0f}"
    message = (
        f"Weighting by confidence helps. {gain} Majority voting needs {needed} paths to match "
        f"that, a saving of {shown(against.saving())}."
    )
    net = {"tokens": metrics["token_saving"].estimate, "money": metrics["money_saving"].estimate}
    known = {name: saved for name, saved in net.items() if saved.value is not None}
    if known:
        parts = " and ".join(f"{shown(saved)} of the {name}" for name, saved in known.items())
        message += f" With the rating calls counted, it saves {parts}."
    saved = list(known.values())[-1] if known else against.saving()
    advice = "Weight the votes by confidence."
    if known and saved.high is not None and saved.high <= 0:
        advice = (
            "Rating every path costs more than it saves. Add paths instead, or stop early with "
            "weights, which rates paths only where they disagree."
        )
    elif (saved.low or 0) <= 0:
        advice += " That is more accurate; whether it is also cheaper than adding paths is open."
        if size < _AMPLE_PATHS:
            advice += f" A run with `--samples {_AMPLE_PATHS}` would measure that."
    title = "Saving from weighting"
    return Finding("weighting", title, message, "cost_reduction", advice=advice, prominent=True)
