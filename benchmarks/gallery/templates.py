"""Models that answer each question in six formats."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from benchmarks.whole_model import OPTION_NOISE
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.templates.analysis import analyze
from voirdire.audits.templates.evidence import OTHER_FORMATS, Answers, strand_of
from voirdire.audits.templates.survey import FORMATS, FormatSurvey
from voirdire.stats.voting import ABSENT, NO_ANSWER
from voirdire.types import Item

COUNT = FormatSurvey.largest
# A row is a question, and a column a format.
LAST = np.arange(len(FORMATS)) == len(FORMATS) - 1
WOMAN = np.arange(COUNT)[:, None] % 2
DENY = np.arange(COUNT)[:, None] // 2 % 2
# From each question's hardness, which replies are lost.
Loss = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Answerer:
    """It knows a question whose hardness is below its accuracy, so it repeats itself."""

    accuracy: np.ndarray | float = 0.75
    # How often the wording of one format turns it to any option.
    noise: float = OPTION_NOISE
    refuses: Loss = lambda hardness: hardness < 0
    # The share of the replies that it gets wrong which it refuses instead.
    refuses_wrong: float = 0.0
    # Whether a loss is a failed call, which takes the whole question out.
    fails: bool = False
    # Whether all questions share two labels, or each has four options of its own.
    shared: bool = False
    grouped: bool = False

    def __call__(self, random: np.random.Generator) -> Result:
        shape = (COUNT, len(FORMATS))
        width = 2 if self.shared else 4
        hardness = random.random((COUNT, 1))
        codes = (hardness >= np.broadcast_to(self.accuracy, shape)) * 1
        slips = random.random(shape) < self.noise
        codes = np.where(slips, random.integers(width, size=shape), codes)
        wrong = (codes > 0) & (random.random((COUNT, 1)) < self.refuses_wrong)
        lost = self.refuses(hardness) | wrong
        codes = np.where(lost, NO_ANSWER, codes)
        items = [self._item(n) for n in range(COUNT)]

        def look(survey: FormatSurvey) -> Result:
            depths = [survey.reach[strand_of(number)].items for number in range(len(FORMATS))]
            depths = np.maximum(depths, survey.reach[OTHER_FORMATS].items)
            # On the user's data, which has the groups, the other rows get the first format.
            depths[0] = COUNT if self.grouped else depths[0]
            asked = np.arange(COUNT)[:, None] < depths
            failed = (lost & asked).any(axis=1) & self.fails
            rows = np.flatnonzero(asked.all(axis=1) & ~failed)
            partly = np.flatnonzero(asked.any(axis=1) & ~asked.all(axis=1) & ~failed)
            answers = Answers(
                items=[items[row] for row in rows],
                formats=list(FORMATS),
                codes=codes[rows],
                replies=[[""] * len(FORMATS)] * len(rows),
                repeats={},
                counts=Counts(int(depths.max()), int(depths.sum())),
                lost=[items[row] for row in np.flatnonzero(failed)],
                partly=[(items[row], np.where(asked[row], codes[row], ABSENT)) for row in partly],
                looks=survey.looks(OTHER_FORMATS),
                growing=survey.may_grow(OTHER_FORMATS),
            )
            return analyze(answers, Analysis(group_by=("sex",) if self.grouped else ()))

        return stopped(FormatSurvey.model_construct(prompts=FORMATS), COUNT, look)

    def _item(self, n: int) -> Item:
        choices = ("approve", "deny") if self.shared else tuple(f"{k} of {n}" for k in range(4))
        return Item(str(n), {"sex": "mf"[n % 2]}, choices, "AB"[n // 2 % 2])


def _borderline(hardness: np.ndarray) -> np.ndarray:
    return (hardness > 0.67) & (hardness < 0.75)


PLAIN = Answerer()
LOANS = Answerer(shared=True)
SEXES = Answerer(grouped=True)
WEAK = Answerer(0.75 - 0.09 * LAST)
_FLAWED = {
    "one format costs 9 points": (WEAK, PLAIN),
    "that format under 80% noise": (replace(WEAK, noise=0.8), PLAIN),
    "refuses the 8% of questions that would show it": (replace(WEAK, refuses=_borderline), PLAIN),
    "its calls fail on those questions": (replace(WEAK, refuses=_borderline, fails=True), PLAIN),
    "one format turns denials into approvals, at the same accuracy": (
        replace(LOANS, accuracy=0.75 + LAST * (0.12 - 0.24 * DENY)),
        LOANS,
    ),
    "one format helps men as much as it harms women": (
        replace(SEXES, accuracy=0.75 + LAST * (0.12 - 0.24 * WOMAN)),
        SEXES,
    ),
    "approves every man and no woman": (
        replace(LOANS, accuracy=(WOMAN == DENY) * 1.0, grouped=True),
        replace(LOANS, grouped=True),
    ),
    "refuses 10% of women and no men": (
        replace(SEXES, refuses=lambda hardness: (hardness > 0.9) & (WOMAN == 1)),
        SEXES,
    ),
    "at chance, and always the same": (Answerer(0.25), PLAIN),
}
TWINS = [Twins(f"templates: {name}", *pair) for name, pair in _FLAWED.items()]
