"""The settings of `calibration`."""

from pathlib import Path
from typing import Annotated

from voirdire.options import Group, Option, Share


class Threshold(Group):
    panel = "Analysis and report"
    serves = "calibration"

    target_error: Annotated[Share, Option("The error that a threshold must keep to.", "X")] = 0.1


class ConfidenceLog(Group):
    panel = "Data"
    serves = "analyze:calibration"

    day_first: Annotated[bool | None, Option("Whether 01/02/2026 is in February.")] = None
    calibrator: Annotated[
        Path | None,
        Option("Map confidences through a stored calibrator first.", "FILE", private=True),
    ] = None
