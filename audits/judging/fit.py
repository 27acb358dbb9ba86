"""What a judge learns from labelled cases, and the file that holds it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from voirdire.audits.data.text import read_text
from voirdire.audits.wording import quoted
from voirdire.errors import InputError
from voirdire.judge.deliberation import Vote, tally
from voirdire.judge.store import write_whole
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

    def save(self, path: str | Path) -> None:
        write_whole(Path(path), self.model_dump_json(indent=2).encode() + b"\n")


def load_fit(path: Path) -> Fit:
    file = path / FIT_FILE if path.is_dir() else path
    try:
        return Fit.model_validate_json(read_text(file))
    except ValidationError:
        raise InputError(f"{quoted(file, 200)} is not a fit saved by a judge.") from None


def decide(votes: Sequence[Vote], temperature: float) -> tuple[int | None, float]:
    """The outcome and its confidence. A level vote has neither."""
    outcome, shares, _ = tally(votes, temperature) if votes else (None, np.zeros(0), 0)
    return outcome, 0.0 if outcome is None else round(float(shares[outcome]), 12)


def learn(cases: Sequence[Labelled], terms: dict[str, Any], target: float, guarantee: float) -> Fit:
    if len(cases) < FEWEST_LABELS:
        raise InputError(f"A fit needs at least {FEWEST_LABELS} labelled cases that were judged.")
    shuffled = [cases[n] for n in np.random.default_rng(0).permutation(len(cases))]
    third, temperature = len(cases) // 3, voting.USUAL_TEMPERATURE
    tuning = [case for case in shuffled[:third] if any(vote.seat.sample for vote in case[0])]
    # The guarantee needs cases that nothing was tuned on.
    if tuned := len(tuning) >= _FEWEST_TO_TUNE:
        grid = (temperature, *voting.TEMPERATURES)
        temperature = max(grid, key=lambda t: _scored(tuning, t).outcome.sum())
    found = selection.guaranteed(
        _scored(shuffled[third * tuned :], temperature), 1 - target, 1 - guarantee
    )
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
    rows = np.array(
        [(sure, said == label) for said, sure, label in decided if said is not None]
        or [(0, False)],
        float,
    )
    return Forecasts(rows[:, 0], rows[:, 1], np.arange(len(rows)))
