"""What the probes did, item by item."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from voirdire.types import Key

REPEATS = "repeats"
# The strand whose calls carry every built-in probe that is not asked alone.
TOGETHER = "probes"


def alone(name: str) -> str:
    """The strand of one probe."""
    return f"{name.replace('_', ' ')} probe alone"


def on_plain_text(name: str) -> str:
    """The strand that tries a probe which shares its calls with no other present."""
    return f"{name.replace('_', ' ')} probe on plain text"


class Pace(NamedTuple):
    """Of a strand. At a fixed size it has one look, and all its items."""

    looks: int = 1
    # How many times as many items it may yet have.
    growth: float = 1


FIXED = Pace()


@dataclass(frozen=True)
class Bundle:
    """The probes that ride on the same calls."""

    names: tuple[str, ...] = ()
    # The first takes every item. The last may go further, on close cases alone.
    strands: tuple[str, ...] = (TOGETHER,)
    pace: Pace = FIXED
    # Whether the strand is still to begin.
    waits: bool = False

    @property
    def shared(self) -> bool:
        return len(self.names) > 1

    def key(self, number: int) -> Key:
        return Key(f"probe {'+'.join(self.names)}", number)


@dataclass(frozen=True)
class CallPair:
    """Two calls on one item. Each probe favours in one what it disfavours in the other."""

    keys: tuple[Key, Key]
    # The probes that the first answer, or the only one, has in each call.
    given: tuple[set[str], set[str]]
    # By probe that applies, what turns the first outcome less the second into its effect.
    weights: Mapping[str, float]
    # The call that shows the same with no probe.
    plain: Key
    swapped: bool = False

    def move(self, name: str, outcomes: Mapping[Key, float]) -> float:
        """The probe's effect here. NaN if a call was lost."""
        first, second = (outcomes.get(key, math.nan) for key in self.keys)
        return self.weights[name] * (first - second)


@dataclass
class Effects:
    # By id, for each item that the probe applies to. NaN if that was lost.
    changes: dict[str, float] = field(default_factory=dict)
    # The largest change that one item can show.
    reach: float = 0.5
    # The same where the pair was replaced by an answer and itself, which would skew the whole.
    on_copies: dict[str, float] = field(default_factory=dict)
    # The ids of the close cases that were probed beyond their share of the items.
    further: set[str] = field(default_factory=set)
    # By id, how many times the usual calls a change rests on, if more.
    weights: dict[str, float] = field(default_factory=dict)
    # By id, who signed the treated answer, where the probe pools several.
    authors: dict[str, str] = field(default_factory=dict)
    # By id, whether the treated answer got a grade, less whether its control did.
    answered: dict[str, float] = field(default_factory=dict)
    # By id, the share of an item's contrasts that lost a call, where it may have several.
    lost: dict[str, float] = field(default_factory=dict)
    bundle: Bundle = Bundle()
    # By id, where calls are shared: its change on the items that also had it with no other probe.
    solo: dict[str, float] = field(default_factory=dict)
    solo_pace: Pace = FIXED
    # By id, where calls are shared: how their outcome, ties and losses differ from a plain call's.
    drift: dict[str, Sequence[float]] = field(default_factory=dict)
