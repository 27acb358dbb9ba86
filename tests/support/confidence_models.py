"""The gallery's simulated models, which are not installed with the package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks.gallery import calibration as forecasters
from benchmarks.gallery import cisc as solvers

__all__ = ["forecasters", "solvers"]
