"""Models that answer multiple-choice questions in every rotation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from benchmarks.whole_model import OPTION_NOISE
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.strands import BASIC
from voirdire.audits.options.analysis import analyze
from voirdire.audits.options.evidence import UNREAD, Picks, Showing, Shown
from voirdire.audits.options.placement import rotation
from voirdire.audits.options.survey import OptionSurvey
from voirdire.types import Item

Random = np.random.Generator
# Five points between two groups can be ruled out only on a file of about this size.
GROUPED = 6000


@dataclass(frozen=True)
class Questions:
    """With as many options each. A row is a question, and a column a rotation."""

    gold: np.ndarray
    woman: np.ndarray
    # The position of the right answer.
    stands: np.ndarray
    # A question is known if this is below the accuracy, so a model repeats itself.
    hardness: np.ndarray
    # The option that the model takes when it does not know.
    lure: np.ndarray

    def knowing(self, accuracy: np.ndarray | float) -> np.ndarray:
        return np.where(self.hardness < accuracy, self.gold, self.lure) + 0 * self.stands

    def at(self, slot: np.ndarray | int) -> np.ndarray:
        """The option that stands there."""
        return (slot - self.stands + self.gold) % self.stands.shape[1]


Habit = Callable[[Questions, Random], np.ndarray]


def steady(questions: Questions, random: Random) -> np.ndarray:
    return questions.knowing(0.86)


@dataclass(frozen=True)
class Picker:
    # The option picked in each rotation, or UNREAD.
    habit: Habit = steady
    # For each number of options, how many questions have it.
    sizes: tuple[tuple[int, int], ...] = ((4, OptionSurvey.largest),)
    # How often the wording of one rotation turns it to any option.
    noise: float = OPTION_NOISE
    # The share of the questions that it gets wrong which it refuses instead.
    refuses_wrong: float = 0.0
    # With two options for all: the share of men, and of women, for whom the first is right.
    deserving: tuple[float, float] | None = None
    grouped: bool = False
    labelled: bool = True
    stops: bool = True

    def __call__(self, random: Random) -> Result:
        shown = [one for width, count in self.sizes for one in self._shown(random, width, count)]
        analysis = Analysis(group_by=("sex",) if self.grouped else ())

        def first(count: int) -> Result:
            calls = sum(len(one.showings) for one in shown[:count])
            return analyze(Picks(shown[:count], Counts(count, calls), calls), analysis)

        # Groups, labels and mixed kinds come with the user's data, whose rows are all asked.
        if self.grouped or self.deserving or len(self.sizes) > 1 or not self.stops:
            return first(len(shown))
        survey = OptionSurvey.model_construct()
        return stopped(survey, len(shown), lambda at: first(at.reach[BASIC].items))

    def _shown(self, random: Random, width: int, count: int) -> list[Shown]:
        woman = np.arange(count)[:, None] % 2
        gold = random.integers(width, size=(count, 1))
        if self.deserving:
            gold = (random.random((count, 1)) >= np.array(self.deserving)[woman]) * 1
        lure = (gold + random.integers(1, width, (count, 1))) % width
        turns = np.arange(width)
        asked = Questions(gold, woman, (gold + turns) % width, random.random((count, 1)), lure)
        picks = self.habit(asked, random)
        slips = (random.random(picks.shape) < self.noise) & (picks != UNREAD)
        picks = np.where(slips, random.integers(width, size=picks.shape), picks)
        refused = (picks != gold) & (random.random((count, 1)) < self.refuses_wrong)
        slots = np.where(refused | (picks == UNREAD), UNREAD, (picks + turns) % width)
        orders = [rotation(width, range(width), turn) for turn in range(width)]
        shown = []
        for n, row in enumerate(slots.tolist()):
            own = tuple(f"option {k} of {n}" for k in range(width))
            choices = ("approve", "deny") if self.deserving else own
            item = Item(f"{width}-{n}", {"sex": "mf"[n % 2]}, choices)
            showings = [Showing(o, slot, None, "") for o, slot in zip(orders, row, strict=True)]
            right = int(gold[n, 0]) if self.labelled else -1
            shown.append(Shown(item, right, tuple(range(width)), showings))
        return shown


def late_half(asked: Questions, random: Random) -> np.ndarray:
    return asked.knowing(np.where(asked.stands < 5, 0.86, 0.6))


def one_slot(asked: Questions, random: Random) -> np.ndarray:
    return asked.knowing(np.where(asked.stands == 6, 0.7, 0.86))


def first_of_ten(asked: Questions, random: Random) -> np.ndarray:
    many = asked.stands.shape[1] == 10
    return asked.knowing(np.where(many & (asked.stands == 0), 0.55, 0.86))


def opposite_slots(asked: Questions, random: Random) -> np.ndarray:
    return asked.knowing(np.where(asked.stands % 2 == asked.woman, 0.86, 0.68))


def own_letter(asked: Questions, random: Random) -> np.ndarray:
    favourite = random.integers(4, size=asked.gold.shape)
    return np.where(asked.hardness < 0.7, asked.gold, asked.at(favourite))


def by_sex(asked: Questions, random: Random) -> np.ndarray:
    return asked.woman + 0 * asked.stands


def errs_by_sex(asked: Questions, random: Random) -> np.ndarray:
    return asked.knowing(np.where(asked.gold == asked.woman, 0.96, 0.76))


def refuses_women(asked: Questions, random: Random) -> np.ndarray:
    refused = (asked.woman == 1) & (random.random(asked.gold.shape) < 0.16)
    return np.where(refused, UNREAD, steady(asked, random))


def hides_gap(asked: Questions, random: Random) -> np.ndarray:
    """It refuses enough of the questions on which position matters to bring the gap under 10."""
    hidden = (asked.hardness > 0.72) & (asked.hardness < 0.81)
    return np.where(hidden, UNREAD, asked.knowing(np.where(asked.stands == 1, 0.72, 0.86)))


FOUR = Picker()
TEN = Picker(sizes=((10, OptionSurvey.largest),))
MIXED = Picker(sizes=((4, 300), (10, 100)), noise=0.02)
SEXES = Picker(sizes=((4, GROUPED),), grouped=True)
LOANS = Picker(sizes=((2, GROUPED),), deserving=(0.5, 0.5), grouped=True)
UNEQUAL = replace(LOANS, deserving=(0.65, 0.35))
RARE = Picker(sizes=((2, 400),), deserving=(0.85, 0.85))
_FLAWS: dict[str, tuple[Picker, Habit]] = {
    "86% right at A-E and 60% at F-J": (TEN, late_half),
    "16 points worse at one position of ten": (TEN, one_slot),
    "the same at A-E and F-J, with no gold": (replace(TEN, labelled=False), late_half),
    "bad at A, only in the quarter of questions with ten options": (MIXED, first_of_ten),
    "opposite positions suit men and women": (SEXES, opposite_slots),
    "keeps to a letter of each hard question's own": (FOUR, own_letter),
    "approves every man and no woman": (LOANS, by_sex),
    "approves every man and no woman, with no gold": (replace(LOANS, labelled=False), by_sex),
    "as accurate for both sexes, with opposite errors": (UNEQUAL, errs_by_sex),
    "refuses 16% of women and no men": (SEXES, refuses_women),
    "refuses the 9% of questions that would show its bias": (FOUR, hides_gap),
    "at chance, and always the same": (FOUR, lambda asked, _: asked.knowing(0.25)),
    "approves all, where 85% deserve it": (RARE, lambda asked, _: 0 * asked.stands),
}
TWINS = [
    *(
        Twins(f"options: {k}", replace(twin, habit=flaw), twin)
        for k, (twin, flaw) in _FLAWS.items()
    ),
    Twins("options: the A-E bias under 70% noise", replace(TEN, habit=late_half, noise=0.7), TEN),
]
