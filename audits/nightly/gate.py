"""Which metrics are watched, with what margins, and when a survey has been asked enough."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from voirdire.audits.wording import quoted, suggestion
from voirdire.errors import InputError
from voirdire.stats import gate
from voirdire.stats.paired import Scores

# By `audit.metric`.
Named = Mapping[str, Scores]

MARGIN = 0.05
# Agreement with the baseline's first run, which only its other run can measure.
SAME = "same_verdicts"
# These keep their margin even if the data is too small for it, so that a pass always means
# something. Any other is widened to what the data can detect, or no night could ever pass.
_STRICT = ("accuracy", "accuracy_single", "position_consistency", "refused", "unparsed")
# That audit is sized for its explanations, not for its labels.
_ASIDE = "cct.accuracy"


@dataclass
class Watch:
    name: str
    baseline: gate.Baseline
    # The whole night's chance of a false alarm on this metric.
    alpha: float
    margin: float
    detectable: float
    decision: gate.Decision | None = None
    # As of the last look. None if tonight's replies do not give the metric on the same basis.
    tonight: Scores | None = None


def watches(runs: Sequence[Named], margins: Mapping[str, float], budget: float) -> dict[str, Watch]:
    """The metrics that every run of the baseline defines. They share the budget equally."""
    found = {}
    for name in runs[-1]:
        every = [run[name] for run in runs if name in run]
        whole = len(every) == len(runs) or name.endswith(SAME)
        if whole and len({scores.basis for scores in every}) == 1:
            baseline = gate.Baseline.of(every)
            if baseline.items > 1 and not math.isnan(baseline.value):
                found[name] = baseline
    known = [*runs[-1], *(name.partition(".")[2] for name in runs[-1])]
    for name in margins.keys() - set(known):
        raise InputError(
            f"`--margin`: no metric is called {quoted(name)}. {suggestion(name, known)}"
        )
    watched = {}
    for name, baseline in found.items():
        alpha, metric = budget / len(found), name.partition(".")[2]
        detectable = math.ceil(100 * baseline.detectable(alpha)) / 100
        usual = MARGIN if metric in _STRICT and name != _ASIDE else max(MARGIN, detectable)
        margin = margins.get(name, margins.get(metric, usual))
        watched[name] = Watch(name, baseline, alpha, margin, detectable)
    return watched


@dataclass
class Sequential:
    """The test of one survey's metrics."""

    watched: Sequence[Watch]
    sizes: Sequence[int]
    # Items weighed so far, and whether no more are needed.
    asked: int = field(default=0, init=False)
    finished: bool = field(default=False, init=False)

    def portions(self, score: Callable[[int], Named | None]) -> Iterator[int]:
        """Yields how many items to have asked; `score` then reads them, or is None to give up."""
        for look, size in enumerate(self.sizes):
            yield size
            if (tonight := score(size)) is None:
                return
            self.asked, share = size, gate.spent(look, len(self.sizes))
            for watch in self.watched:
                self._weigh(watch, tonight.get(watch.name), share, last=size == self.sizes[-1])
            decisions = {w.decision for w in self.watched if not self._is_lost(w, tonight)}
            if "regression" in decisions or None not in decisions:
                break
        self.finished = True

    @staticmethod
    def _is_lost(watch: Watch, tonight: Named) -> bool:
        """More items will not bring back a metric whose basis is gone."""
        return watch.name in tonight and watch.tonight is None

    @staticmethod
    def _weigh(watch: Watch, scores: Scores | None, share: float, *, last: bool) -> None:
        if scores is None or scores.basis != watch.baseline.runs[0].basis:
            watch.tonight = watch.decision = None
            return
        found = watch.baseline.weigh(scores, watch.margin, watch.alpha * share, last=last)
        # A pass stands, unless the items asked for other metrics then prove a drop.
        watch.tonight, watch.decision = scores, found or watch.decision
