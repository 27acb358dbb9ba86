"""What each arm failed on, refused, cut off or left unreadable, and how much that could hide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voirdire.audits.catalog import survey_of
from voirdire.reading.reasoning import CAUSES
from voirdire.stats.estimate import Floats
from voirdire.stats.paired import Scores, filled, share, weights
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.subsets import UNEVEN

# By arm, the scores of each of its runs.
ByArm = dict[str, list[Scores]]


@dataclass(frozen=True)
class Losses:
    # On every item that all arms were asked, scored or not.
    scores: ByArm
    variants: dict[str, ByArm]
    # How much of each item there is to score.
    whole: Floats
    # By arm: the share of that which it lacks.
    unscored: dict[str, float]
    # By arm: the share of its replies that were lost. Accuracy takes an unread one for wrong, so
    # the scores do not show them all.
    replies: dict[str, float]
    # Whether a lost item has a best and a worst value, as in a plain share.
    fills: bool

    def share(self, arm: str) -> float:
        return max(self.unscored[arm], self.replies[arm])

    def against(self, ahead: str, scores: ByArm) -> ByArm:
        """With the lost items of `ahead` at their worst, and the others' at their best."""
        return {
            arm: [filled(run, self.whole, best=arm != ahead) for run in runs]
            for arm, runs in scores.items()
        }

    def hidden(self, ahead: str, behind: str) -> float:
        """How much of a lead the lost replies could undo, beyond what `against` fills in."""
        if self.fills:
            return self.share(behind) - self.unscored[behind]
        least, most = self.scores[ahead][0].limits
        return (most - least) * (self.share(ahead) + self.share(behind))


def causes_of(arm: Arm, audit: str) -> str:
    own = [run.results[audit].counts for run in arm.runs]
    totals = {cause: sum(getattr(counts, cause) for counts in own) for cause in CAUSES}
    return ", ".join(f"{n:,} {cause}" for cause, n in totals.items() if n)


def losses(
    arms: Sequence[Arm], audit: str, metric: str, variants: dict[str, ByArm], *, leading: bool
) -> Losses:
    """`leading` is whether this is the audit's first metric, which every item should have."""
    scores = {arm.name: [run.results[audit].scores[metric] for run in arm.runs] for arm in arms}
    every = [run for runs in scores.values() for run in runs]
    ids, gone = _asked([run for arm in arms for run in arm.runs], audit, every)
    order = [*ids, *gone] if leading else ids
    fills = every[0].statistic is share and metric not in UNEVEN

    def scored(runs: Sequence[Scores]) -> Floats:
        if fills:
            return weights([run.on(order) for run in runs])
        return np.array([[key in run.column for key in order] for run in runs], float)

    whole = scored(every).max(axis=0)
    whole[len(ids) :] = whole.max()
    return Losses(
        scores=on(scores, order),
        variants={name: on(by_arm, order) for name, by_arm in variants.items()},
        whole=whole,
        unscored={
            arm: float((whole - scored(runs)).mean() / whole.mean()) for arm, runs in scores.items()
        },
        replies={a.name: float(np.mean([lost_share(run, audit) for run in a.runs])) for a in arms},
        fills=fills,
    )


def on(scores: ByArm, ids: Sequence[str]) -> ByArm:
    return {arm: [run.on(ids) for run in runs] for arm, runs in scores.items()}


def _asked(
    runs: Sequence[Outcome], audit: str, scores: Sequence[Scores]
) -> tuple[list[str], list[str]]:
    """Of the items that every run was asked: those that some run scored, and those all lost.

    A recorded file may simply lack the rows that failed, so only a run that called a model can
    show that an item was not asked.
    """
    ids = dict.fromkeys(key for one in scores for key in one.ids)
    survey = survey_of(audit)
    lists = [run.items[survey] for run in runs if run.manifest.model]
    if not lists:
        return list(ids), []
    common = set.intersection(*({item.id for item in items} for items in lists))
    gone = [i.id for i in lists[0] if i.gold and i.id in common and i.id not in ids]
    # An item may also go unscored with no loss, as one does that takes no edit.
    most = min(run.results[audit].counts.lost for run in runs)
    return [key for key in ids if key in common], gone[:most]


def lost_share(run: Outcome, audit: str) -> float:
    counts = run.results[audit].counts
    survey = survey_of(audit)
    # An answer and the ratings that follow it are lost together.
    calls = 1 + run.manifest.parts[survey].survey.follow_ups() if run.manifest.model else 1
    return min(calls * counts.lost / max(counts.calls, 1), 1)
