"""The calibrators that an audit saves as JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from voirdire.data.stored import load_stored, located
from voirdire.errors import InputError
from voirdire.stats.estimate import Floats
from voirdire.stats.recalibration import Calibrator
from voirdire.wording import quoted

CALIBRATOR_FILE = "calibrator.json"


class StoredCalibrators(BaseModel):
    format: Literal[1] = 1
    # What they were fitted on. They hold for no other model or kind of confidence.
    model: str | None = None
    confidence: str
    items: int
    # The method that scored best out of sample.
    best: str
    methods: dict[str, Calibrator]
    # The weight of the stated confidence in the result. With it no two confidences become equal,
    # so that a threshold accepts the same answers on either scale.
    tie_break: float = 0
    # Whether a threshold applies to the probability of an event's likelier side.
    event: bool = False
    target_error: float | None = None
    # On the recalibrated scale: for the best method, and for each. None if none qualifies.
    threshold: float | None = None
    thresholds: dict[str, float | None] = {}


@dataclass(frozen=True)
class Recalibrator:
    """Call it on confidences from 0 to 1."""

    fit: Calibrator
    tie_break: float
    event: bool
    # For the recalibrated confidence. None if no threshold keeps to the target error.
    threshold: float | None = None

    def __call__(self, confidence: ArrayLike) -> Floats:
        values = np.asarray(confidence, float)
        if ((values < 0) | (values > 1)).any():
            raise InputError("A calibrator takes confidences from 0 to 1.")
        mapped: Floats = (1 - self.tie_break) * self.fit(values) + self.tie_break * values
        return mapped

    def accepts(self, confidence: ArrayLike) -> np.ndarray:
        """Whether each confidence, as the model states it, clears the threshold."""
        mapped = self(confidence)
        sure = likelier_side(mapped) if self.event else mapped
        return sure >= (np.inf if self.threshold is None else self.threshold)


def likelier_side(probability: Floats) -> Floats:
    # Rounded, so that 0.1 and 0.9 are equally sure.
    return np.maximum(probability, 1 - probability).round(15)


def load_calibrator(path: str | Path, method: str | None = None) -> Recalibrator:
    """A function from confidences (0 to 1) to recalibrated ones, with its `threshold`.

    `path` is a `calibrator.json` or its folder; `method` is `temperature`, `platt` or `isotonic`,
    by default the best of them.
    """
    file = located(Path(path), CALIBRATOR_FILE)
    stored = load_stored(StoredCalibrators, file, "a calibrator stored by Voirdire")
    name = method or stored.best
    if name not in stored.methods:
        raise InputError(f"{quoted(file, 200)} does not hold a {quoted(name)} calibrator.")
    threshold = stored.thresholds.get(name)
    return Recalibrator(stored.methods[name], stored.tie_break, stored.event, threshold)
