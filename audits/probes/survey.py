"""What the audits of a judge ask beyond its plain verdicts: repeats and probes."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.settings import Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, NOTHING, Strand
from voirdire.audits.probes.asking import VerdictSurvey
from voirdire.audits.probes.changes import BUILT_IN, Probing, halves
from voirdire.audits.probes.evidence import (
    REPEATS,
    TOGETHER,
    Bundle,
    CallPair,
    Effects,
    Pace,
    alone,
    on_plain_text,
)
from voirdire.audits.probes.masking import FEWEST_TO_THIN
from voirdire.audits.probes.settings import Probes
from voirdire.stats.estimate import Floats
from voirdire.types import Item, ItemRecords, Key, Request, derive_seed

_REPEATED: dict[Size, int] = {"tiny": 5, "small": 10, "medium": 60, "full": 150}
# Only a judge that is noisy and near its limit gets so many.
_MOST_REPEATED = 450


class ProbedSurvey(VerdictSurvey):
    # Items that get the probes. At `full` a fair but noisy judge can pass each check.
    probed_sizes: ClassVar[dict[Size, int]]
    # When each strand is first looked at, and where a fair judge's checks are usually decided.
    basic: ClassVar[Strand]
    repeating: ClassVar[Strand]
    probe: ClassVar[Strand]
    solo: ClassVar[Strand]
    first_confirmed: ClassVar[int]
    # The strands of the shared calls. The last takes the close cases.
    sharing: ClassVar[dict[str, Strand]]
    incidental: ClassVar[tuple[str, ...]] = (
        *VerdictSurvey.incidental,
        "repeats",
        "probing",
        "repeated",
        "probed",
    )

    repeats: int = 1
    probing: Probing = Probing()
    # Cutoffs for `drawn`.
    repeated: int = 0
    probed: int = 0

    @classmethod
    def extras(cls, setup: Setup, items: Sequence[Item]) -> dict[str, Any]:
        settings, tiny = setup.settings, setup.size == "tiny"
        # A second item tells more than a third ask, where more items can be had.
        asks = 2 if tiny or (setup.stops and not settings.subsample) else 3
        repeats = asks if settings.repeats is None else max(settings.repeats, 1)
        usual = ["authority"] if tiny else list(BUILT_IN)
        if setup.target.name.startswith("python/") and not tiny:
            usual.remove("self_preference")  # Which model a function calls, if any, is unknown.
        probing = Probing.of(settings.part(Probes), setup.target.name, tuple(usual))
        repeated = setup.cutoff(items, _REPEATED, REPEATS, _MOST_REPEATED) if repeats > 1 else 0
        most = cls.probed_sizes["full"]
        return {
            **cls.asking(setup),
            "repeats": repeats,
            "probing": probing,
            "repeated": repeated,
            "probed": setup.cutoff(items, cls.probed_sizes, "probes", most) if probing.names else 0,
        }

    def strands(self) -> Mapping[str, Strand]:
        found = {BASIC: self.basic}
        if self.repeated:
            found[REPEATS] = replace(self.repeating, among=self.repeated)
        probe = replace(self.probe, among=self.probed)
        if shared := self._shareable():
            found |= {name: replace(one, among=self.probed) for name, one in self.sharing.items()}
            solo = replace(self.solo, among=self.probed, needs=[*self.sharing][-1])
            found |= dict.fromkeys(map(on_plain_text, shared), solo)
        # A probe that is taken out has a plain effect, as a rule, which few items confirm.
        confirming = replace(probe, first=self.first_confirmed, on_request=True)
        for name in self.probing.names:
            found[alone(name)] = confirming if name in shared else probe
        return found

    def pace(self, strand: str = BASIC) -> Pace:
        at = (self.reach or {}).get(strand, NOTHING)
        return Pace(at.looks, at.most / at.items if at.items else 1)

    def times(self, item: Item) -> int:
        due = self.drawn(item, self.repeated) and self.reached(item, REPEATS)
        return self.repeats if due else 1

    def repeats_among(self, items: Sequence[Item], asks: Floats) -> Repeats:
        """`asks` is [item, prompt, ask]."""
        rows = np.flatnonzero([self.times(item) > 1 for item in items])
        return replace(Repeats.even(asks[rows], rows), looks=self.looks(REPEATS))

    def _shareable(self) -> tuple[str, ...]:
        """The user's substitutions may replace each other's words, so each has its own calls."""
        names = tuple(name for name in self.probing.names if name in BUILT_IN)
        return names if len(names) > 1 else ()

    def bundles(self) -> list[Bundle]:
        """A run of a fixed size cannot follow up what shared calls leave in doubt, so has none."""
        reach = self.reach or {}
        shareable = self._shareable() if TOGETHER in reach else ()
        shared = tuple(name for name in shareable if not reach[alone(name)].items)
        carried = {shared: tuple(self.sharing)} if shared else {}
        carried |= {(name,): (alone(name),) for name in self.probing.names if name not in shared}
        return [
            Bundle(
                names=names,
                strands=strands,
                pace=Pace(max(map(self.looks, strands)), self.pace(strands[-1]).growth),
                waits=strands[0] in reach and not reach[strands[0]].items,
            )
            for names, strands in carried.items()
        ]

    def is_close(self, item: Item) -> bool:
        """Whether a bias would show in full on it."""
        return False

    def bundles_of(self, item: Item, bundles: Sequence[Bundle]) -> list[Bundle]:
        if not self.drawn(item, self.probed):
            return []
        last = -1 if self.is_close(item) else 0
        return [bundle for bundle in bundles if self.reached(item, bundle.strands[last])]

    def takes_solo(self, item: Item) -> bool:
        return True

    def solos(self, item: Item, bundle: Bundle) -> list[Bundle]:
        """Shared probes on otherwise plain text, since another's mark may switch a bias off.

        These are calls that a probe would have if it were asked alone, and are kept if it is.
        """
        names = bundle.names if bundle.shared and self.takes_solo(item) else ()
        return [Bundle((name,)) for name in names if self.reached(item, on_plain_text(name))]

    def probe_plan(self, item: Item) -> Iterator[Request]:
        for bundle in self.bundles_of(item, self.bundles()):
            for one in (bundle, *self.solos(item, bundle)):
                yield from self.probe_calls(item, one)

    def dealt(self, item: Item, bundle: Bundle, turn: int = 0) -> tuple[set[str], set[str]]:
        return halves(bundle.names, item, derive_seed(self.seed, item.id, *bundle.key(turn)))

    @abstractmethod
    def call_pairs(self, item: Item, bundle: Bundle) -> list[CallPair]: ...

    @abstractmethod
    def probe_calls(self, item: Item, bundle: Bundle) -> Iterator[Request]: ...

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        """Before each probe has all its items alone, it may have shared calls in several ways."""
        yield from self.plan(item, records)
        reach = self.reach or {}
        if TOGETHER in reach and all(at.items == at.most for at in reach.values()):
            names = self._shareable()
            thinnings = max(len(names) + 1 - FEWEST_TO_THIN, 0)
            for bundle in self.bundles_of(item, [Bundle(names[n:]) for n in range(1 + thinnings)]):
                yield from self.probe_calls(item, bundle)

    def no_effects(self, bundles: Sequence[Bundle]) -> dict[str, Effects]:
        """For `add_effects` to fill."""
        found = {
            name: Effects(bundle=bundle, solo_pace=self.pace(on_plain_text(name)))
            for bundle in bundles
            for name in bundle.names
        }
        return {name: found[name] for name in self.probing.names}

    def add_effects(
        self,
        probes: Mapping[str, Effects],
        item: Item,
        bundle: Bundle,
        outcomes: Mapping[Key, float],
        *,
        mirrored: bool = False,
    ) -> list[CallPair]:
        """`outcomes` run from 0 to 1, and lack the calls that were lost."""
        call_pairs = self.call_pairs(item, bundle)
        drift = self._drift(call_pairs, outcomes) if bundle.shared and call_pairs else None
        solos = {one.names[0]: self.call_pairs(item, one) for one in self.solos(item, bundle)}
        for name in call_pairs[0].weights if call_pairs else ():
            effects = probes[name]
            moves = [one.move(name, outcomes) for one in (*call_pairs, *solos.get(name, ()))]
            read = [move for move in moves if not math.isnan(move)]
            changes = effects.on_copies if mirrored else effects.changes
            changes[item.id] = sum(read) / len(read) if read else math.nan
            effects.lost[item.id] = 1 - len(read) / len(moves)
            effects.authors[item.id] = self.probing.author(name, item)
            effects.reach = max(effects.reach, abs(call_pairs[0].weights[name]))
            if not self.reached(item, bundle.strands[0]):
                effects.further.add(item.id)
            if solos.get(name):
                effects.solo[item.id] = moves[-1]
                effects.weights[item.id] = len(moves) / len(call_pairs)
            if drift:
                effects.drift[item.id] = drift
        return call_pairs

    def _drift(self, call_pairs: Sequence[CallPair], outcomes: Mapping[Key, float]) -> list[float]:
        def traits(key: Key) -> tuple[float, float, float]:
            said = outcomes.get(key, math.nan)
            return said, said == 0.5, key not in outcomes

        pairs = [(traits(key), traits(one.plain)) for one in call_pairs for key in one.keys]
        return [sum(ours[n] - plain[n] for ours, plain in pairs) / len(pairs) for n in range(3)]
