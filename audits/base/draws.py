"""What a run drew from the user's rows. It is kept, so that an edited file gets the same."""

import random
from collections.abc import Sequence

from pydantic import BaseModel

from voirdire.types import derive_seed

_SEEDS = 2**31


class Draws(BaseModel):
    """Those of one survey."""

    # The ids of all rows, in the order in which they are taken. Empty if all were.
    order: list[str] = []
    # By what the subsample gets, where that is not all the items.
    cutoffs: dict[str, int] = {}

    def shuffled(self, ids: Sequence[str], seed: int, spare: int) -> list[int]:
        """The rows in a random order. New ones fall in among the old, behind the `spare`."""
        if not self.order:
            return random.Random(seed).sample(range(len(ids)), len(ids))
        present = set(ids)
        old = [key for key in self.order if key in present]
        places = {key: (n + 1 - spare) / max(len(old) + 1 - spare, 1) for n, key in enumerate(old)}

        def place(row: int) -> float:
            return places.get(ids[row], (1 + derive_seed(seed, "new row", ids[row])) / _SEEDS)

        return sorted(range(len(ids)), key=place)
