"""An entry of the gallery. A module here lists its entries in `TWINS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voirdire.audits.base.result import Result


@dataclass(frozen=True)
class Twins:
    # The audit and the flaw, as in "grading: passes everything".
    name: str
    # Each draws one run's replies and gives the shipped analysis of them.
    flawed: Callable[[np.random.Generator], Result]
    sound: Callable[[np.random.Generator], Result]
