"""What a judge learns from labelled cases, and the file that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from voirdire.data.stored import load_stored, located
from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.judge.deliberation import Rules, Vote, tally
from voirdire.stats import selection, voting
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.recalibration import Calibrator, fit_calibrators

FIT_FILE = "fit.json"
FEWEST_LABELS = 20
# With fewer sampled cases than this to tune on, a temperature would fit their noise.
_FEWEST_TO_TUNE = 15
# A case's votes, and the outcome that its label names.
Labelled = tuple[Sequence[Vote], int]


class Fit(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: Literal[1] = 1
    # The models, prompts and rules that it was fitted with. It holds for no others.
    terms: dict[str, Any]
    labels: int
    vote_temperature: float
    calibrator: Calibrator
    # On the confidence before calibration. None if no threshold could give the guarantee.
    threshold: float | None
    target_agreement: float
    guarantee: float
    # With criteria, the fit of each that had enough labels. The other fields are the weakest's.
    criteria: dict[str, "Fit"] = Field(default={}, exclude_if=lambda fits: not fits)

    def own_rules(self, rules: Rules) -> Rules:
        """A threshold holds only under the way of counting votes that it was fitted with."""
        if self.terms.get("rules", {}).get("trusts_bare", True):
            return replace(rules, trusts_bare=True, samples_vary=True)
        return rules

    def save(self, path: str | Path) -> None:
        write_whole(Path(path), self.model_dump_json(indent=2).encode() + b"\n")


def joint_fit(fits: Mapping[str, Fit]) -> Fit:
    weakest = max(fits.values(), key=lambda fit: 2 if fit.threshold is None else fit.threshold)
    return weakest.model_copy(update={"criteria": dict(fits)})


def load_fit(path: Path) -> Fit:
    return load_stored(Fit, located(path, FIT_FILE), "a fit stored by a judge")


def decide(votes: Sequence[Vote], temperature: float) -> tuple[int | None, float]:
    """The outcome and its confidence. A level vote has neither."""
    if not votes:
        return None, 0.0
    outcome, _, sure = tally(votes, temperature)
    return outcome, 0.0 if outcome is None else round(sure, 12)


def learn(cases: Sequence[Labelled], terms: dict[str, Any], target: float, guarantee: float) -> Fit:
    if len(cases) < FEWEST_LABELS:
        raise InputError(f"A fit needs at least {FEWEST_LABELS} labelled cases that were judged.")
    shuffled = [cases[n] for n in np.random.default_rng(0).permutation(len(cases))]
    third = len(cases) // 3
    temperature = voting.USUAL_TEMPERATURE
    tuning = [case for case in shuffled[:third] if any(vote.seat.sample for vote in case[0])]
    if len(tuning) >= _FEWEST_TO_TUNE:
        grid = (temperature, *voting.TEMPERATURES)
        temperature = max(grid, key=lambda t: _scored(tuning, t).outcome.sum())
        shuffled = shuffled[third:]  # The guarantee needs cases that nothing was tuned on.
    found = selection.guaranteed(_scored(shuffled, temperature), 1 - target, 1 - guarantee)
    return Fit(
        terms=terms,
        labels=len(cases),
        vote_temperature=temperature,
        # Two parameters, since labels are few.
        calibrator=fit_calibrators(_scored(cases, temperature))["platt"],
        threshold=found[0].threshold if found else None,
        target_agreement=target,
        guarantee=guarantee,
    )


def _scored(cases: Sequence[Labelled], temperature: float) -> Forecasts:
    decided = [(*decide(votes, temperature), label) for votes, label in cases]
    rows = [(sure, said == label) for said, sure, label in decided if said is not None]
    confidence, right = np.array(rows or [(0, False)], float).T
    return Forecasts(confidence, right, np.arange(len(right)))
