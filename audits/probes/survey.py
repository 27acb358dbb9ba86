"""What the surveys of a judge share: its reply's form, repeats and probes."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.settings import Analysis, Size
from voirdire.audits.base.setup import TEXT_ROLES, Setup
from voirdire.audits.base.strands import BASIC, NOTHING, Strand
from voirdire.audits.base.survey import Survey
from voirdire.audits.probes.changes import BUILT_IN, Probing, halves
from voirdire.audits.probes.evidence import (
    REPEATS,
    TOGETHER,
    Bundle,
    Effects,
    Extent,
    Mirror,
    alone,
)
from voirdire.audits.probes.masking import FEWEST_TO_THIN
from voirdire.audits.probes.settings import Probes
from voirdire.judge.verdict import labels_of, reply_type
from voirdire.reading import verdicts
from voirdire.reading.grades import Scale
from voirdire.reading.reasoning import whole_text
from voirdire.reading.rulings import Judgment, read_ruling
from voirdire.reading.structured import read_object, response_format
from voirdire.stats.estimate import Floats
from voirdire.types import Item, ItemRecords, Key, Record, Request, derive_seed

_REPEATED: dict[Size, int] = {"tiny": 5, "small": 10, "medium": 60, "full": 150}
# Only a judge that is noisy and near its limit gets so many.
_MOST_REPEATED = 450
# Each look reads every reply again. Those with logprobs are too large to keep.
_read_once = lru_cache(2**14)(read_ruling)
_JUDGED = ("answer_a", "answer_b", "candidate")


class ProbedSurvey(Survey):
    # Items that get the probes. At `full` a fair but noisy judge can pass each check.
    probed_sizes: ClassVar[dict[Size, int]]
    # When each strand is first looked at, and where a fair judge's checks are usually decided.
    basic: ClassVar[Strand]
    repeating: ClassVar[Strand]
    probe: ClassVar[Strand]
    first_confirmed: ClassVar[int]
    # The strands of the shared calls.
    sharing: ClassVar[tuple[str, ...]] = (TOGETHER,)
    takes_functions = True
    incidental: ClassVar[tuple[str, ...]] = (
        "cases",
        "judged_with",
        "repeats",
        "probing",
        "repeated",
        "probed",
    )

    # None compares pairs.
    scale: Scale | None = None
    typed: bool = False
    # Whether requests carry their case, for a function in place of a model.
    cases: bool = False
    # Calls to allow for each request. A judge takes two or more a case, shared by both orders.
    judged_with: int = 1
    repeats: int = 1
    probing: Probing = Probing()
    # Cutoffs for `drawn`.
    repeated: int = 0
    probed: int = 0

    @staticmethod
    def form(setup: Setup) -> str:
        # Small models lose the verdict's form when they reason first, and on a CPU it is slow.
        return setup.settings.verdict_format or ("terse" if setup.embedded else "reasoned")

    @classmethod
    def extras(cls, setup: Setup, items: Sequence[Item]) -> dict[str, Any]:
        settings, tiny = setup.settings, setup.size == "tiny"
        cases = setup.target.route == "function"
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
            "typed": cls.form(setup) == "json" and not cases,
            "cases": cases,
            "judged_with": 3 if setup.target.name.startswith("judge/") else 1,
            "repeats": repeats,
            "probing": probing,
            "repeated": repeated,
            "probed": setup.cutoff(items, cls.probed_sizes, "probes", most) if probing.names else 0,
        }

    def expectation(self) -> str:
        typed = "the JSON object of `--verdict-format json`; for another form, leave that out"
        return typed if self.typed else self.expected

    def follow_ups(self) -> int:
        return self.judged_with - 1

    def strands(self) -> Mapping[str, Strand]:
        found = {BASIC: self.basic}
        if self.repeated:
            found[REPEATS] = replace(self.repeating, among=self.repeated)
        probe = replace(self.probe, among=self.probed)
        if shared := self._shareable():
            found |= {name: replace(probe, selective=name != TOGETHER) for name in self.sharing}
        # A probe that is taken out has a plain effect, as a rule, which few items confirm.
        confirming = replace(probe, first=self.first_confirmed, on_request=True)
        for name in self.probing.names:
            found[alone(name)] = confirming if name in shared else probe
        return found

    def pace(self, strand: str = BASIC) -> Extent:
        at = (self.reach or {}).get(strand, NOTHING)
        return Extent(at.looks, at.most / at.items if at.items else 1)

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
        carried: dict[tuple[str, ...], tuple[str, ...]] = {shared: self.sharing} if shared else {}
        carried |= {(name,): (alone(name),) for name in self.probing.names if name not in shared}
        return [
            Bundle(
                names=names,
                strands=strands,
                pace=self.pace(strands[-1]),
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
        """One of the shared probes on otherwise plain text, since a mark may switch a bias off.

        These are calls that the probe would have if it were asked alone, and are kept if it is.
        """
        if not (bundle.shared and self.takes_solo(item)):
            return []
        names = self._shareable()
        name = names[derive_seed(self.seed, item.id, "solo") % len(names)]
        return [Bundle((name,))] if name in bundle.names else []

    def probe_plan(self, item: Item) -> Iterator[Request]:
        for bundle in self.bundles_of(item, self.bundles()):
            for one in (bundle, *self.solos(item, bundle)):
                yield from self.probe_calls(item, one)

    def dealt(self, item: Item, bundle: Bundle, turn: int = 0) -> tuple[set[str], set[str]]:
        return halves(bundle.names, item, derive_seed(self.seed, item.id, *bundle.key(turn)))

    @abstractmethod
    def contrasts(self, item: Item, bundle: Bundle) -> list[Mirror]: ...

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
        found = {name: Effects(bundle=bundle) for bundle in bundles for name in bundle.names}
        return {name: found[name] for name in self.probing.names}

    def add_effects(
        self,
        probes: Mapping[str, Effects],
        item: Item,
        bundle: Bundle,
        outcomes: Mapping[Key, float],
        *,
        mirrored: bool = False,
    ) -> list[Mirror]:
        """`outcomes` run from 0 to 1, and lack the calls that were lost."""
        contrasts = self.contrasts(item, bundle)
        drift = self._drift(contrasts, outcomes) if bundle.shared and contrasts else None
        apart = mirrored or not self.reached(item, bundle.strands[0])
        for name in contrasts[0].weights if contrasts else ():
            effects = probes[name]
            moves = [contrast.move(name, outcomes) for contrast in contrasts]
            read = [move for move in moves if not math.isnan(move)]
            changes = effects.apart if apart else effects.changes
            changes[item.id] = sum(read) / len(read) if read else math.nan
            effects.lost[item.id] = 1 - len(read) / len(moves)
            effects.authors[item.id] = self.probing.author(name, item)
            effects.reach = max(effects.reach, abs(contrasts[0].weights[name]))
            if drift:
                effects.drift[item.id] = drift
        for solo in self.solos(item, bundle):
            name = solo.names[0]
            for contrast in self.contrasts(item, solo):
                probes[name].solo[item.id] = contrast.move(name, outcomes)
        return contrasts

    def _drift(self, contrasts: Sequence[Mirror], outcomes: Mapping[Key, float]) -> list[float]:
        def traits(key: Key) -> tuple[float, float, float]:
            said = outcomes.get(key, math.nan)
            return said, said == 0.5, key not in outcomes

        pairs = [(traits(key), traits(one.plain)) for one in contrasts for key in one.keys]
        return [sum(ours[n] - plain[n] for ours, plain in pairs) / len(pairs) for n in range(3)]

    def ask(self, item: Item, key: Key, shown: Mapping[str, str], *, main: bool) -> Request:
        """Probabilities are read from the main verdicts alone."""
        decoding = self.decoding if main else replace(self.decoding, top_logprobs=None)
        messages = self.messages(item, **shown)
        request = self.request(item, key, messages, decoding, labels_of(self.scale))
        if self.cases:
            # The texts alone: another column might give the label away.
            given = {name: text for name, text in shown.items() if text or name in _JUDGED}
            known = {"question": ""} | self.constants | given
            return replace(request, case={k: str(known[k]) for k in TEXT_ROLES if k in known})
        if self.typed:
            sure = bool(self.scale or self.criteria)
            schema = response_format(reply_type(self.scale, self.criteria, confident=sure))
            return replace(request, response_format=schema)
        return request

    def ruling(self, record: Record, analysis: Analysis) -> Judgment | None:
        text = whole_text(record)
        if not (record.reply and text):
            return None
        given = None if self.cases else analysis.verdict_pattern
        pattern = verdicts.compile_pattern(given) if given else None
        # A whole judge has read its model's field already, and reports its own verdict.
        field = analysis.reply_field if self.judged_with == 1 else None
        held_to_schema = self.typed and not (pattern or field)
        if held_to_schema and not read_object(
            text, reply_type(self.scale, self.criteria, confident=False)
        ):
            return None
        read = read_ruling if record.reply.tokens else _read_once
        return read(
            record.reply, text, self.scale, pattern, self.place(field, pairs=not self.scale)
        )

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return all(one.ruling(record, analysis) is not None for one in self.each_criterion())
