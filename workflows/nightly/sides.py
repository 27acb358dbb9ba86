"""Rates for which a rise is as much a change as a fall.

The gate tests only for falls, so it watches such a rate and its complement. A reader sees one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.stats.paired import Scores
from voirdire.workflows.nightly.gate import Watch

# Each complement, with the rate that it mirrors.
MIRRORS = {"unfavourable_rate": "favourable_rate"}
TWO_SIDED = {"favourable_rate": "favourable rate"}
_URGENCY = {"pass": 0, None: 1, "regression": 2}


def face(name: str) -> str:
    """The `audit.metric` that a reader knows a watch by."""
    audit, _, metric = name.partition(".")
    return f"{audit}.{MIRRORS.get(metric, metric)}"


def folded(watched: Sequence[Watch]) -> list[Watch]:
    """With each such rate once, under the graver of its two decisions."""
    mirrors = {(face(w.name), w.subset): w for w in watched if w.metric in MIRRORS}
    shown = [watch for watch in watched if watch.metric not in MIRRORS]
    return [_joined(watch, mirrors.get((watch.name, watch.subset))) for watch in shown]


def _joined(rate: Watch, mirror: Watch | None) -> Watch:
    if mirror is None:
        return rate
    graver = max(rate, mirror, key=_gravity)
    if graver is mirror:
        graver = replace(
            mirror,
            name=rate.name,
            baseline=rate.baseline,
            tonight=_complement(mirror.tonight),
            lasting=_complement(mirror.lasting),
        )
    return replace(
        graver,
        margin=max(rate.margin, mirror.margin),
        detectable=max(rate.detectable, mirror.detectable),
    )


def _gravity(watch: Watch) -> tuple[int, float]:
    return _URGENCY[watch.decision], watch.worst.bound if watch.worst else 1


def _complement(scores: Scores | None) -> Scores | None:
    if scores is None:
        return None
    totals, counts = scores.sums
    return replace(scores, sums=np.stack([counts - totals, counts]))
