"""The gallery's simulated judges, which are not installed with the package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks.gallery import grading, pairwise

__all__ = ["grading", "pairwise"]
