"""Adaptive sampling replayed on the pool, and the setting that `voirdire ask` should use."""

import math
from dataclasses import dataclass

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.cisc.setting import SETTING_FILE, AskSetting
from voirdire.audits.cisc.votes import WORTHWHILE, Weighted
from voirdire.audits.paths.pool import Pool
from voirdire.stats import stopping, voting
from voirdire.stats.estimate import SIGNED, Estimate, Floats, mean, ratio

_LEADS = (2, 3, 4, 5)
# The loss of accuracy that a recommended setting may show against using every path.
_AFFORDABLE = 0.0025
# With fewer questions such a loss would not show, so only the default can be recommended.
_ENOUGH_TO_TUNE = 200


@dataclass(frozen=True)
class _Trial:
    accuracy: Estimate
    paths: Estimate
    change: Estimate
    saving: Estimate


def add_adaptive(result: Result, pool: Pool, majority: Floats, cisc: Weighted | None) -> None:
    """Stopping is replayed with plain votes too, to tell its saving from weighting's."""
    most = min(stopping.MOST_PATHS, pool.size)
    fixed = (pool.answers != voting.ABSENT).sum(axis=1).clip(max=most)
    # Over many questions the noise of the draws averages out, so fewer will do.
    draws = int(np.clip(120_000 // len(fixed), 100, voting.DRAWS))
    ones = np.ones(pool.answers.shape)
    agreeing = np.where(pool.answers == voting.ABSENT, voting.ABSENT, 0)

    def trials(weights: Floats, advised: Floats, leads: tuple[int, ...]) -> dict[int, _Trial]:
        """Accuracy needs weights tuned on other questions; the paths are those of the advice."""
        chosen = {lead: stopping.lead_rule(lead) for lead in leads}
        replays = used = stopping.replay(pool.answers, weights, chosen, most, draws)
        # No question stops sooner than it would if all its paths agreed.
        fewest = stopping.replay(agreeing, ones, chosen, most, 1)
        if not np.array_equal(weights, advised):
            used = stopping.replay(pool.answers, advised, chosen, most, draws)
        return {
            lead: _Trial(
                mean(replay.right),
                mean(used[lead].paths, (fewest[lead].paths.min(), most)),
                mean(replay.right - majority[:, most - 1], SIGNED),
                ratio(fixed - used[lead].paths, fixed, (0, (1 - fewest[lead].paths / fixed).max())),
            )
            for lead, replay in replays.items()
        }

    weighted = cisc if cisc and cisc.vote.helps and cisc.temperature < math.inf else None
    plain = offered = trials(ones, ones, (stopping.LEAD,) if weighted else _LEADS)
    if weighted and pool.method:
        advised = voting.softmax_weights(pool.confidence[pool.method], weighted.temperature)
        offered = trials(weighted.weights, advised, _LEADS)
    lead = _recommend(offered, len(pool.items))
    default = offered[stopping.LEAD]
    result.metrics |= {
        "accuracy_adaptive": Metric("Accuracy with adaptive sampling", default.accuracy),
        "paths_adaptive": Metric("Paths a question with it", default.paths, "count"),
        "adaptive_change": Metric(
            "Its accuracy less the full majority's", default.change, "points"
        ),
        "stopping_saving": Metric("Paths saved by stopping alone", plain[stopping.LEAD].saving),
    }
    if most <= stopping.LEAD:
        return
    message = (
        f"Stopping once the vote is settled takes {shown(default.paths, 'count')} paths a question "
        f"in place of {most}. Accuracy changes by {shown(default.change, 'points')} against a "
        f"majority of all {most}, over the same random orders. Stopping alone, with no "
        "weights, saves "
        f"{shown(plain[stopping.LEAD].saving)} of the paths."
    )
    weights = f"weights at T = {weighted.temperature:g}" if weighted else "no weights"
    advice = (
        f"Use a lead of {lead} with {weights}: pass this run's `{SETTING_FILE}` to `ask --setting`."
    )
    if not weighted and result.facts.get("weighting_advice") == "undecided":
        advice += " It leaves weights out only because this run could not judge them."
    result.findings.append(
        Finding("adaptive_sampling", "Stopping early", message, "paths_adaptive", advice=advice)
    )
    rows: list[tuple[str, ...]] = [
        (
            _named(n, lead),
            shown(trial.paths, "count"),
            shown(trial.accuracy),
            shown(trial.change, "points"),
        )
        for n, trial in offered.items()
    ]
    header = ("Lead", "Paths a question", "Accuracy", f"Against a majority of {most}")
    result.tables.append(Grid(f"Adaptive sampling, with {weights}", header, rows))
    setting = AskSetting(
        lead=lead,
        samples=most,
        vote_temperature=weighted.temperature if weighted else None,
        confidence=pool.method if weighted else None,
        survey=pool.survey,
    )
    result.files[SETTING_FILE] = setting.model_dump()
    result.facts["recommended_lead"] = lead


def _recommend(trials: dict[int, _Trial], questions: int) -> int:
    if questions < _ENOUGH_TO_TUNE:
        return stopping.LEAD
    for lead, trial in trials.items():
        # A lead under the default also has to rule out a loss that would matter.
        shown_safe = lead >= stopping.LEAD or (trial.change.low or 0) > -WORTHWHILE
        if shown_safe and (trial.change.value or 0) >= -_AFFORDABLE:
            return lead
    return _LEADS[-1]


def _named(lead: int, recommended: int) -> str:
    name = str(lead)
    if lead == stopping.LEAD:
        name += " (default)"
    if lead == recommended:
        name += " (recommended)"
    return name
