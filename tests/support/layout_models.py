"""The benchmarks' simulated models, which are not installed with the package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks import planted
from benchmarks.gallery import cct, options, templates

__all__ = ["cct", "options", "planted", "templates"]
