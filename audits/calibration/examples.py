"""The cases that show where confidence goes wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Example
from voirdire.audits.calibration.evidence import Confidences
from voirdire.wording import quoted

_RANGES = 10


def worst_cases(
    evidence: Confidences,
    source: str,
    among: np.ndarray | bool = True,
    checks: tuple[str, ...] = ("calibration",),
) -> Iterator[Example]:
    """The two largest surprises in the range of confidence that is most surely off."""
    stated = evidence.sources[source]
    surprise = stated - evidence.outcome
    known = ~np.isnan(surprise) & among
    ranges = np.minimum(np.nan_to_num(stated) * _RANGES, _RANGES - 1).astype(np.intp)
    sums = np.bincount(ranges[known], surprise[known], _RANGES)
    spread = np.bincount(ranges[known], (stated * (1 - stated))[known], _RANGES)
    worst = (np.abs(sums) / np.sqrt(spread + 1)).argmax()
    size = np.where(known & (ranges == worst), surprise * np.sign(sums[worst]), 0)
    for _ in range(2):
        if not size.max(initial=0) > 0:
            return
        row = int(size.argmax())
        size[evidence.item == evidence.item[row]] = 0
        ends = (
            ("it did not happen", "it happened") if evidence.event else ("was wrong", "was right")
        )
        told = f"said {number(stated[row])}, and {ends[int(surprise[row] < 0)]}"
        example = evidence.example(f"It {told}", row)
        label, text = example.texts[0]
        gist = f"On {label.lower()} {quoted(text)} it {told}."
        yield replace(example, checks=checks, gist=gist)
