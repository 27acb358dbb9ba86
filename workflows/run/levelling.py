"""The pilot that finds a model's level: a few rounds of one call an item, before the run.

Its items are its own and never evidence, since the level was chosen for how they came out. Each
round follows from the records of those before, so a resume pays for none twice.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from statistics import fmean

from voirdire.audits.base.checks import guessing
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey
from voirdire.audits.marking.marks import answer_of, kind_for
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.client.callees import Callees, Collector
from voirdire.client.consent import Tally
from voirdire.client.store import RunFolder
from voirdire.data.starters.levels import (
    ANSWERED,
    HIGHEST,
    JUDGED,
    LEVELS,
    PARTS,
    generate,
    mix,
    named,
)
from voirdire.reading.reasoning import why_unread
from voirdire.types import Item, ItemRecords, Record, Records, Request
from voirdire.workflows.run.manifest import PILOT, Level
from voirdire.workflows.run.pilot_note import pilot_note, wall_note
from voirdire.workflows.run.staircase import Staircase, Trial
from voirdire.workflows.run.subjects import Subject

# A suite's pilot takes at most this many calls, and no more than the run has items.
_MOST_CALLS = 144
_HURRIED_CALLS = 16
# A smaller run cannot tell one accuracy from another.
_FEWEST_ITEMS = 32
_ROUNDS = 6
# A round of a batch may take a day.
_BATCH_ROUNDS = 4
_FEWEST_A_ROUND = 8
# The items that show what a level costs.
_PRICED = 6
# A judge guesses half right, and its checks want more than that.
_TARGET, _JUDGE_TARGET = 0.73, 0.83
# Items beyond the model's depth, for every ten others. A judge is held to a floor, and gets fewer.
_HARDER, _JUDGE_HARDER = 2, 1
_FIRST_TRIED, _FIRST_TRIED_EMBEDDED = (*LEVELS, 7), (0, 1, 1, 2)
# A pair's or an answer's label, as `Judgment.outcome` has it.
_OUTCOMES = {"a": 0, "b": 1, "fail": 0, "pass": 1}


class Pilot:
    """For one suite. It asks what the survey asks first, with the user's prompt and decoding."""

    def __init__(self, survey: Survey, setup: Setup, items: int, subject: Subject) -> None:
        self._survey = survey.model_copy(update={"reach": None})
        self._setup = setup
        self._subject = subject
        self.survey = survey.name
        self.usual = survey.levels
        most = _HURRIED_CALLS if _hurried(setup) else min(_MOST_CALLS, items)
        batched = setup.settings.batched
        self._rounds = min(_BATCH_ROUNDS if batched else _ROUNDS, most // _FEWEST_A_ROUND)
        self._each = most // self._rounds
        self._highest = HIGHEST

    @classmethod
    def of(cls, survey: Survey, setup: Setup, items: int, subject: Subject) -> "Pilot | None":
        """None where the level is given or does not matter, or the run is too small for one."""
        suites = JUDGED if isinstance(survey, ProbedSurvey) else ANSWERED
        if setup.settings.level is not None or setup.suite not in suites:
            return None
        if _hurried(setup) and setup.suite == "question":  # Each reply takes seconds.
            return None
        return cls(survey, setup, items, subject) if items >= _FEWEST_ITEMS else None

    @property
    def suite(self) -> str:
        return self._setup.suite

    @property
    def most(self) -> int:
        return self._rounds * self._each

    def due(self, records: Records) -> list[Item]:
        """The items of this round that are still to be asked. None, once the level is found."""
        return self._replay(records)[1]

    def request(self, item: Item) -> Request:
        return replace(next(iter(self._survey_for(item).plan(item, {}))), survey=PILOT)

    def _survey_for(self, item: Item) -> Survey:
        levels = (int(item.fields["level"]),)
        decoding = replace(self._survey.decoding, max_tokens=self._setup.token_limit(levels))
        return self._survey.model_copy(update={"levels": levels, "decoding": decoding})

    def tally(self, records: Records) -> Tally:
        """All that it may still ask, as if each round were like the next."""
        trials, due = self._replay(records)
        left = self.most - len(trials) if due else 0
        return self._tally(islice(cycle(due), left))

    def _tally(self, items: Iterable[Item]) -> Tally:
        tally = self._subject.tally()
        for number, item in enumerate(items):
            # An item may stand for several, and a judge would count it once.
            request = replace(self.request(item), item=str(number))
            tally.add(request, self._survey_for(item).usual_reply(request))
        return tally

    def hold_to(self, times: float, callees: Callees) -> None:
        """Stay at levels whose calls cost no more than so many times the usual ones."""

        def price(level: int) -> float:
            return self._tally(self._of_level(level, _PRICED)).quote(callees).weight

        most = times * fmean(map(price, self.usual))
        harder = range(max(self.usual) + 1, HIGHEST + 1)
        self._highest = max(self.usual) + bisect_right(harder, most, key=price)

    def found(self, records: Records) -> Level:
        stairs = self._staircase(self._replay(records)[0])
        return Level(levels=stairs.levels, note=pilot_note(stairs), wall=wall_note(stairs))

    def _replay(self, records: Records) -> tuple[list[Trial], list[Item]]:
        first = _FIRST_TRIED_EMBEDDED if self._setup.embedded else _FIRST_TRIED
        levels = [first[turn % len(first)] for turn in range(self._each)]
        trials: list[Trial] = []
        for number in range(1, self._rounds + 1):
            items = self._items(levels, Counter(trial.level for trial in trials))
            answered = [(i, r) for i in items for r in records.get(i.id, {}).values()]
            trials += [self._trial(item, record) for item, record in answered]
            if due := [item for item in items if not records.get(item.id)]:
                return trials, due
            stairs = self._staircase(trials)
            if number == self._rounds or stairs.settled:
                break
            levels = stairs.next_round(self._each)
        return trials, []

    def _items(self, levels: list[int], used: Counter[int]) -> list[Item]:
        return [
            item
            for level, count in Counter(levels).items()
            for item in self._of_level(level, used[level] + count)[used[level] :]
        ]

    def _of_level(self, level: int, count: int) -> list[Item]:
        assert self._setup.make
        name = f"{PILOT}-{self.suite}-{level}"
        # Equal pairs have no right answer. Each level begins at another kind and slot.
        items = generate(name, self._setup.make, 2 * count + 4, (level,), self._survey.seed)
        return [item for item in items if item.gold != "tie"][level % 3 :][:count]

    @cached_property
    def _chance(self) -> float:
        return 0.5 if self.suite in JUDGED else guessing(self._of_level(2, 6))

    def _staircase(self, trials: list[Trial]) -> Staircase:
        judged = self.suite in JUDGED
        harder = _JUDGE_HARDER if judged else _HARDER
        return Staircase(
            trials=tuple(trials),
            usual=self.usual,
            chance=self._chance,
            target=_JUDGE_TARGET if judged else _TARGET,
            # So few calls cannot find the model's depth.
            harder=0 if _hurried(self._setup) else harder,
            highest=self._highest,
        )

    def _trial(self, item: Item, record: Record) -> Trial:
        level, settings = int(item.fields["level"]), self._setup.settings
        if isinstance(self._survey, ProbedSurvey):
            if ruling := self._survey.ruling(record, settings):
                return Trial(level, ruling.outcome == _OUTCOMES[item.gold or ""])
        elif answer := answer_of(item, record, settings.reply_field):
            return Trial(level, kind_for(item).match(answer).right)
        return Trial(level, None, why_unread(record))


def _hurried(setup: Setup) -> bool:
    """Whether the run is sized for a few minutes on a CPU."""
    return setup.size == "tiny" and not setup.settings.limit


async def fly(
    pilots: Mapping[str, Pilot],
    calls: Collector,
    folder: RunFolder,
    before_round: Callable[[], None],
) -> dict[str, Level]:
    """The level for each suite. The suites share each round, and so each batch."""
    records = folder.records[PILOT]
    requests: dict[str, Request] = {}

    def plan(item: Item, known: ItemRecords) -> Iterator[Request]:
        # A failed call is not made again: that would change the rounds that followed it.
        if not known:
            yield requests[item.id]

    while due := [(pilot, item) for pilot in pilots.values() for item in pilot.due(records)]:
        before_round()
        requests |= {item.id: pilot.request(item) for pilot, item in due}
        await calls.collect(plan, [item for _, item in due], lambda key: records.get(key, {}))
    return {suite: pilot.found(records) for suite, pilot in pilots.items()}


def shared(each: Sequence[Mapping[str, Level]]) -> dict[str, Level]:
    """For models that are compared: an equal part of the items is at each one's level."""
    if len(each) < 2:
        return dict(*each)
    found = {}
    for suite in each[0]:
        own = [one[suite].levels for one in each]
        turns = range(max(PARTS, *map(len, own)))
        levels = tuple(some[turn % len(some)] for turn in turns for some in own)
        if len(set(own)) == 1:
            levels = own[0]
        elif max(levels) - min(levels) <= 1:
            levels = mix(fmean(levels))
        chosen = "; ".join(map(named, own))
        note = f"The arms' pilots chose, in turn: {chosen}. So all share {named(levels)}."
        found[suite] = Level(levels=levels, note=note)
    return found
