"""The decision on each watched metric, and when a survey has been asked enough."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist

from voirdire.stats import gate
from voirdire.stats.paired import Scores, averaged, shared_ids
from voirdire.workflows.run.subsets import UNEVEN, Subset

# By `audit.metric`.
Named = Mapping[str, Scores]

# How many more times the items of a rare class are asked, if once does not decide.
REPEATS = 2
# Tonight and the nights before it that add up.
WINDOW = 14
# Of a metric's false alarms, the share that is spent on the nights together.
_LASTING = 0.2
# From this many standard errors, the nights together keep tonight from stopping early.
_SUSPECT = 2.5
# As a share of the margin, the smallest drop that the nights together pursue.
_LEAST_LASTING = 0.25


def adding_up(statuses: Sequence[str]) -> list[int]:
    """Which of a baseline's earlier nights are evidence on tonight's model."""
    start = max(len(statuses) - WINDOW + 1, 0)
    regressed = False
    for night, status in enumerate(statuses):
        if regressed and status == "pass":  # What was wrong has been mended.
            start = max(start, night)
        regressed = status == "regression" or (regressed and status != "pass")
    return [night for night in range(start, len(statuses)) if statuses[night] != "incomplete"]


@dataclass
class Watch:
    # As `audit.metric`.
    name: str
    baseline: gate.Baseline
    # The whole night's chance of a false alarm on this watch.
    alpha: float
    margin: float
    detectable: float
    # The class or group that it is measured in, and whether the audit itself reports it.
    subset: Subset | None = None
    own: bool = True
    # For a subset too small for its margin: a worsening below this does not hold up the night.
    excused: float | None = None
    # The same metric on each earlier night that adds up.
    earlier: Sequence[Scores] = ()

    decision: gate.Decision | None = None
    # As of the last look. None if tonight's replies do not give the metric on the same basis.
    tonight: Scores | None = None
    # Tonight's change, with the lost replies at their worst, and how much those add to it.
    worst: gate.Worsening | None = None
    hidden: float = 0
    # The nights together, where it is they that show the regression.
    lasting: Scores | None = None

    @property
    def audit(self) -> str:
        return self.name.partition(".")[0]

    @property
    def metric(self) -> str:
        return self.name.partition(".")[2]

    @property
    def rare(self) -> bool:
        return bool(self.subset and self.subset.rare)

    @property
    def too_small(self) -> bool:
        """Undecided for want of items alone: nothing that was seen speaks against it."""
        if self.decision or self.excused is None or self.worst is None:
            return False
        return self.worst.feared < self.excused - 1e-9

    def among(self, ids: Sequence[str]) -> list[str]:
        return [key for key in ids if key in self.subset.ids] if self.subset else list(ids)

    def recalling(self, nights: Sequence[Named]) -> "Watch":
        """This watch, undecided, with what earlier nights found."""
        first = self.baseline.runs[0]
        found = (night[self.name] for night in nights if self.name in night)
        return replace(self, earlier=[s.among(first.ids) for s in found if s.basis == first.basis])

    def weigh(
        self, asks: Sequence[Named], asked: Sequence[str], share: float, *, last: bool
    ) -> None:
        """`asks` has an entry for each time that the items were asked; `share` is of `alpha`."""
        basis = self.baseline.runs[0].basis
        found = [a[self.name] for a in asks if self.name in a and a[self.name].basis == basis]
        if len(found) < len(asks):
            self.tonight = self.decision = self.worst = None
            return
        found = [scores.among(asked) for scores in found]
        self.tonight = averaged(found).on(shared_ids(found))
        if not (read := self.baseline.change(self.tonight)):
            self.decision = self.worst = None
            return
        worst = read if self.metric in UNEVEN else self.baseline.at_worst(found, asked) or read
        self.worst = max(read, worst, key=lambda change: change.feared)
        self.hidden = self.worst.feared - read.feared

        def passes(*, last: bool) -> bool:
            if self.subset and self.baseline.room < self.margin:
                return True  # It has not that far to fall.
            return all(change.rules_out(self.margin, last=last) for change in (read, worst))

        nights = averaged([self.tonight, *self.earlier])
        suspect = self._suspect(nights)
        if not suspect and passes(last=False) and (last or not self.rare):
            self.decision = "pass"
        elif read.is_rarer(self.alpha * share * (1 - _LASTING)):
            self.decision = "regression"
        elif suspect and last and self._has_lasted(suspect, read):
            self.decision = "regression"
            self.lasting = nights
        elif last and passes(last=True):
            self.decision = "pass"
        # Else a pass stands, unless the items asked for other metrics speak against it.
        elif suspect or self.worst.feared >= self.margin:
            self.decision = None

    def _suspect(self, nights: Scores) -> gate.Worsening | None:
        found = self.baseline.change(nights) if self.earlier else None
        if found and found.worse >= _LEAST_LASTING * self.margin and found.stands_out(_SUSPECT, 1):
            return found
        return None

    def _has_lasted(self, nights: gate.Worsening, tonight: gate.Worsening) -> bool:
        """Tonight must show it too, or a model that was mended would fail for its past."""
        tests = 2 if self.rare else 1
        z = NormalDist().inv_cdf(1 - self.alpha * _LASTING / tests)
        return nights.stands_out(z, z * z / 2) and tonight.worse >= nights.worse / 2


@dataclass
class Sequential:
    """The test of one survey's metrics."""

    watched: Sequence[Watch]
    # The items' ids, in tonight's order.
    order: Sequence[str]
    # After how many of them the evidence is weighed.
    sizes: Sequence[int]
    # The items weighed so far, their scores, and whether no more are needed.
    asked: list[str] = field(default_factory=list, init=False)
    scores: Named = field(default_factory=dict, init=False)
    finished: bool = field(default=False, init=False)

    @property
    def early(self) -> bool:
        return len(self.asked) < len(self.order)

    @property
    def regressed(self) -> bool:
        return any(watch.decision == "regression" for watch in self.watched)

    def portions(self, score: Callable[[list[str]], Named | None]) -> Iterator[list[str]]:
        """Yields the items to have asked; `score` then reads them, or is None to give up.

        Each watch is weighed on its own items among the first so many, so what is asked for one
        class never tilts the sample of another watch.
        """
        for look, size in enumerate(self.sizes):
            first = self.order[:size]
            last = size == self.sizes[-1]
            due = [watch for watch in self._open if last or not watch.rare]
            if look and not due:
                continue
            wanted = set(self.asked).union(*(w.among(first) for w in due)) if look else set(first)
            portion = [key for key in first if key in wanted]
            yield portion
            if (scores := score(portion)) is None:
                return
            self.asked = portion
            self.scores = scores
            self._weigh(first, gate.spent(look, len(self.sizes)), last=last)
            if self.regressed:
                break
        self.finished = True

    def _weigh(self, first: Sequence[str], share: float, *, last: bool) -> None:
        common = [watch for watch in self.watched if not watch.rare]
        passed = [watch for watch in common if watch.decision]
        for watch in [watch for watch in common if not watch.decision]:
            watch.weigh([self.scores], watch.among(first), share, last=last)
        ending = last or self.regressed
        # Before the survey ends, what has passed faces the items that were asked for the others.
        if ending or all(watch.rare for watch in self._open):
            asked = set(self.asked)
            for watch in passed:
                if asked.issuperset(own := watch.among(first)):
                    watch.weigh([self.scores], own, share, last=last)
        # A rare class is weighed twice at most: here, and with its repeats.
        for watch in self.watched if ending or self.regressed else ():
            if watch.rare:
                watch.weigh([self.scores], watch.among(self.asked), 0.5, last=last)

    @property
    def _open(self) -> list[Watch]:
        """More items will not bring back a metric whose basis is gone."""
        return [
            watch
            for watch in self.watched
            if not watch.decision
            and self.scores.get(watch.name, watch.baseline.runs[0]).basis
            == watch.baseline.runs[0].basis
        ]

    @property
    def repeating(self) -> list[str]:
        """The items of the rare classes that one ask of each has left undecided."""
        due = {key for watch in self._open if watch.rare for key in watch.among(self.order)}
        return [key for key in self.order if key in due] if self.finished else []

    def weigh_repeats(self, repeats: Sequence[Named]) -> None:
        for watch in self._open:
            if watch.rare:
                watch.weigh([self.scores, *repeats], watch.among(self.order), 0.5, last=True)


def verdict(watched: Sequence[Watch]) -> gate.Decision | None:
    if any(watch.decision == "regression" for watch in watched):
        return "regression"
    return "pass" if watched and all(w.decision or w.too_small for w in watched) else None
