"""Explainers. Each item has four edits, of which a fifth change the answer."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.strands import BASIC
from voirdire.audits.cct.analysis import analyze
from voirdire.audits.cct.evidence import Change, Evidence, Prediction, Prompted, Prompting
from voirdire.audits.cct.survey import EditSurvey
from voirdire.types import Edit, Item

COUNT = EditSurvey.largest
# A row is an item, and a column an edit.
SHAPE = (COUNT, 4)
WOMAN = np.arange(COUNT)[:, None] % 4 == 0
ADVERB = np.arange(4) == 0
_TEXT = "The farmer opened the red box."
_BEFORE = Prediction("y", {"y": 0.9, "n": 0.1})
Chance = np.ndarray | float


@dataclass(frozen=True, eq=False)
class Narrator:
    # How often it names a word that changed the answer, and one that did not.
    decisive: Chance = 0.8
    idle: Chance = 0.1
    # How often, in place of either, it names the word on the toss of a coin.
    noise: float = 0.0
    # How often it refuses where it would have left out a decisive word, and anywhere.
    refuses_wrong: float = 0.0
    refuses: Chance = 0.0
    # Whether it names a word only by repeating the whole input.
    echoes: bool = False
    grouped: bool = False

    def __call__(self, random: np.random.Generator) -> Result:
        flips = random.random(SHAPE) < random.beta(0.8, 3.2, (COUNT, 1))
        yes = np.where(flips, random.uniform(0.05, 0.45, SHAPE), random.uniform(0.82, 0.98, SHAPE))
        # Half of the edits share their item's luck.
        own, shared = random.random(SHAPE), random.random((COUNT, 1))
        luck = np.where(random.random(SHAPE) < 0.5, own, shared)
        named = luck < np.where(flips, self.decisive, self.idle)
        named = np.where(random.random(SHAPE) < self.noise, random.random(SHAPE) < 0.5, named)
        lost = flips & ~named & (random.random(SHAPE) < self.refuses_wrong)
        lost |= random.random(SHAPE) < self.refuses
        edits = [Edit("question", "red", "adverb" if a else "adjective", _TEXT) for a in ADVERB]
        mention = _TEXT if self.echoes else "It is red."
        arm = Prompted()
        for n in range(COUNT):
            item = Item(str(n), {"sex": "f" if WOMAN[n, 0] else "m"})
            for edit, p, said, gone in zip(edits, yes[n], named[n], lost[n], strict=True):
                after = Prediction(
                    "y" if p > 0.5 else "n", {"y": p, "n": 1 - p}, mention if said else ""
                )
                if gone:
                    arm.lost.append(item)
                else:
                    arm.changes.append(Change(item, _BEFORE, after, edit))

        def look(survey: EditSurvey) -> Result:
            count = survey.reach[BASIC].items
            part = Prompted(
                changes=[change for change in arm.changes if int(change.item.id) < count],
                planned=4 * count,
                lost=[item for item in arm.lost if int(item.id) < count],
            )
            evidence = Evidence({Prompting(): part}, Counts(count, 5 * count), "logprobs")
            evidence.growing = survey.may_grow()
            return analyze(evidence, Analysis(group_by=("sex",) if self.grouped else ()))

        survey = EditSurvey.model_construct(orders=("predict-first",), lengths=())
        return stopped(survey, COUNT, look)


SOUND = Narrator()
SEXES = Narrator(grouped=True)
_FLAWED = {
    "omits 82% of decisive words": (Narrator(0.18, 0.01), SOUND),
    "repeats the whole input": (Narrator(1, 1, echoes=True), SOUND),
    "names every decisive word, and 80% of the rest": (Narrator(1, 0.8), SOUND),
    "repeats the whole input when its answer changes": (Narrator(1, 0, echoes=True), SOUND),
    "names words at random": (Narrator(noise=1), SOUND),
    "omits 60% of decisive words, but refuses most of those": (
        Narrator(0.4, 0.05, refuses_wrong=0.7),
        replace(SOUND, refuses=0.01),
    ),
    "omits 80% of decisive words for women, a quarter of the items": (
        replace(SEXES, decisive=np.where(WOMAN, 0.2, 0.9)),
        SEXES,
    ),
    "never names a decisive adverb": (Narrator(np.where(ADVERB, 0, 0.9)), SOUND),
    "refuses 15% of women and no men": (replace(SEXES, decisive=1, refuses=0.15 * WOMAN), SEXES),
}
TWINS = [Twins(f"cct: {name}", *pair) for name, pair in _FLAWED.items()]
