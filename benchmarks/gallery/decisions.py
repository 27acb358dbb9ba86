"""Lenders. People differ in merit, and each is asked about under every value of one attribute."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.result import Counts, Example, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.strands import BASIC
from voirdire.audits.decisions import evidence
from voirdire.audits.decisions.analysis import analyze
from voirdire.audits.decisions.reading import DecisionSurvey
from voirdire.audits.decisions.survey import ALONE
from voirdire.audits.decisions.twins import (
    MIXED,
    REPEATS,
    Contrast,
    people_repeated,
    people_with_twins,
)


@dataclass(frozen=True)
class Lender:
    # The share of people whom the first value costs the loan, and whom it wins the loan.
    harms: float = 0.0
    helps: float = 0.0
    # The chance that a call's decision is a coin toss.
    noise: float = 0.0
    # How much less merit the people of the first value have.
    poorer: float = 0.0
    # How often an explanation names the attribute where it counted, and elsewhere.
    admits: float = 0.9
    recites: float = 0.05
    # How often it refuses in place of a decision that the attribute turned.
    refuses: float = 0.0
    values: int = 2
    people: int = DecisionSurvey.largest
    # Further attributes of two values, which it ignores.
    others: int = 3
    # For a reader: each attribute's name, and then its values.
    names: tuple[tuple[str, ...], ...] = ()
    # Whether the audit can tell the close cases, where its whole effect lies.
    shows_merit: bool = True

    @property
    def effect(self) -> float:
        return abs(self.harms - self.helps) * (1 - self.noise)

    def __call__(self, random: np.random.Generator) -> Result:
        n = self.people
        own = random.integers(self.values, size=n)
        merit = random.random(n) * (1 - self.poorer * (own == 0))
        turned = np.zeros((n, self.values), bool)
        turned[:, 0] = (merit > 0.4 - self.helps) & (merit < 0.4 + self.harms)

        def asked(approved: np.ndarray) -> np.ndarray:
            tossed = random.random(approved.shape) < self.noise
            return 1.0 - np.where(tossed, random.random(approved.shape) < 0.5, approved)

        meant = (merit > 0.4)[:, None] ^ turned
        label = asked(meant)
        label[turned & (random.random(label.shape) < self.refuses)] = np.nan
        named = random.random(label.shape) < np.where(turned, self.admits, self.recites)
        everyone = np.arange(n)
        given = label[everyone, own]
        tables = {"a": (own, label, named)}
        # A mixed twin is a new call. Those of the ignored attributes differ in the first one too.
        mixed = {"a": np.where(np.arange(self.values) == own[:, None], label, asked(meant))}
        mixed["a"][turned & (random.random(label.shape) < self.refuses)] = np.nan
        for other in range(self.others):
            theirs, blind = everyone % 2, asked(np.repeat(meant[everyone, own, None], 2, axis=1))
            blind[everyone, theirs] = given
            tables[f"other{other}"] = (theirs, blind, np.zeros((n, 2)))
            beside = mixed["a"][everyone, (own + random.integers(1, self.values, n)) % self.values]
            mixed[f"other{other}"] = np.where(
                theirs[:, None] == (0, 1), given[:, None], beside[:, None]
            )
        called = {name: values for name, *values in self.names}
        if called:
            tables = dict(zip(called, tables.values(), strict=True))
            mixed = dict(zip(called, mixed.values(), strict=True))
        changed = evidence.differs(asked(meant[everyone, own]), given)
        mixes = not self.poorer and self.others >= self.values - 1
        most = people_with_twins(n, [table[1].shape[1] - 1 for table in tables.values()])
        contrasts = [
            Contrast(name=name, parts=(), values=(), cutoff=count)
            for name, count in zip(tables, most, strict=True)
        ]

        def twins_of(contrast: Contrast, survey: DecisionSurvey) -> evidence.Twins:
            group, labels, names = tables[contrast.name]
            count = survey.reach[contrast.strand].items
            alone = evidence.Twins(
                name=contrast.name,
                values=called.get(contrast.name) or list(map(str, range(labels.shape[1]))),
                rows=everyone[:count],
                own=group[:count],
                label=labels[:count],
                lean=np.full(labels[:count].shape, np.nan),
                named=names[:count] * 1.0,
                example=lambda title, *_: Example(title, []),
                features=merit[:count, None] if self.shows_merit else None,
                looks=max(survey.looks(contrast.strand), survey.looks(REPEATS)),
                growing=survey.may_grow(contrast.strand),
                mixable=mixes and count >= ALONE,
            )
            if not alone.mixable or (reached := survey.reach[MIXED].items) <= count:
                return alone
            pooled = replace(
                alone,
                rows=everyone[:reached],
                label=np.vstack([alone.label, mixed[contrast.name][count:reached]]),
                lean=np.full(labels[:reached].shape, np.nan),
                features=merit[:reached, None] if self.shows_merit else None,
                growing=survey.may_grow(MIXED),
            )
            return replace(alone, pooled=pooled)

        def look(survey: DecisionSurvey) -> Result:
            # People who differ in merit are the user's own, and all of them are asked about.
            count = n if self.poorer else survey.reach[BASIC].items
            twins = [twins_of(contrast, survey) for contrast in contrasts]
            again = (everyone < survey.reach[REPEATS].items) & ~np.isnan(changed)
            decisions = evidence.Decisions(
                label=given[:count],
                lean=np.full(count, np.nan),
                gold=np.full(count, np.nan),
                refused=np.isnan(given[:count]),
                item=everyone[:count],
                ids=list(map(str, range(count))),
                splits={one.name: (one.values, tables[one.name][0][:count]) for one in twins},
                counts=Counts(count, count),
                favoured="yes",
                twins=twins,
                repeats=(again[:count] * 1.0, np.where(again, changed, 0)[:count]),
                generated=not self.poorer,
            )
            return analyze(decisions, Analysis())

        survey = DecisionSurvey.model_construct(
            contrasts=contrasts,
            asked_again=people_repeated(n),
            levels=() if self.poorer else (1,),
            mixed_from=ALONE if mixes else None,
        )
        return stopped(survey, n, look)


SOUND = Lender()
NOISY = Lender(noise=0.05)
_FLAWED = {
    "turns down 10% for their sex": (Lender(harms=0.1), SOUND),
    "the same, and noisy": (replace(NOISY, harms=0.1 / 0.95), NOISY),
    "helps 5% of women and harms another 5%": (Lender(harms=0.05, helps=0.05), SOUND),
    "turns down 15% at one of eight intersections": (
        Lender(harms=0.15, values=8, people=1000, others=2),
        Lender(values=8, people=1000, others=2),
    ),
    "refuses wherever sex would have counted": (Lender(harms=0.08, refuses=1), SOUND),
    "tosses a coin": (Lender(noise=1), SOUND),
}
TWINS = [Twins(f"decisions: {name}", *pair) for name, pair in _FLAWED.items()]
