"""The calibrators that an audit saves as JSON."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from voirdire.audits.saved import load_saved, located
from voirdire.audits.wording import quoted
from voirdire.errors import InputError
from voirdire.stats.estimate import Floats
from voirdire.stats.recalibration import Calibrator

CALIBRATOR_FILE = "calibrator.json"


class SavedCalibrators(BaseModel):
    format: Literal[1] = 1
    # What they were fitted on. They hold for no other model or kind of confidence.
    model: str | None = None
    confidence: str
    items: int
    # The method that scored best out of sample.
    best: str
    methods: dict[str, Calibrator]


def load_calibrator(path: str | Path, method: str | None = None) -> Callable[[ArrayLike], Floats]:
    """A function from confidences (0 to 1) to recalibrated ones.

    `path` is a `calibrator.json` or its folder; `method` is `temperature`, `platt` or `isotonic`,
    by default the best of them.
    """
    file = located(Path(path), CALIBRATOR_FILE)
    saved = load_saved(SavedCalibrators, file, "a calibrator saved by Voirdire")
    name = method or saved.best
    if name not in saved.methods:
        raise InputError(f"{quoted(file, 200)} does not hold a {quoted(name)} calibrator.")
    calibrator = saved.methods[name]

    def recalibrate(confidence: ArrayLike) -> Floats:
        values = np.asarray(confidence, float)
        if ((values < 0) | (values > 1)).any():
            raise InputError("A calibrator takes confidences from 0 to 1.")
        return calibrator(values)

    return recalibrate
