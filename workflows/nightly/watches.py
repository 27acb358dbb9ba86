"""Which metrics are watched, in which classes and groups, and with what margins."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from voirdire.errors import InputError
from voirdire.stats.gate import Baseline
from voirdire.wording import quoted, suggestion
from voirdire.workflows.nightly.gate import Named, Watch
from voirdire.workflows.nightly.sides import face
from voirdire.workflows.run.settings import MARGIN
from voirdire.workflows.run.subsets import Subset, breakdowns

WIDEST = 2 * MARGIN
# Agreement with the baseline's first run, which only its other run can measure.
SAME = "same_verdicts"
RATES = {"refused": "Replies that are refusals", "unparsed": "Replies unreadable or cut off"}
# These keep their margin even if the data is too small for it. Any other is widened to what the
# data can detect, up to `WIDEST`.
_STRICT = ("accuracy", "accuracy_single", "position_consistency", *RATES)
# That audit is sized for its explanations, not for its labels.
_ASIDE = "cct.accuracy"
# The share of quiet nights that noise in small classes and groups may leave inconclusive.
_UNSETTLED = 0.05


@dataclass(frozen=True)
class _Measured:
    name: str
    baseline: Baseline
    subset: Subset | None
    # Whether the audit itself reports it, as `grading` does the rate of bad answers failed.
    own: bool

    @property
    def family(self) -> tuple[str, str]:
        """A metric's groups together get as much of the budget as the metric; so do its classes."""
        return self.name, "" if self.own or not self.subset else self.subset.kind


def watches(
    runs: Sequence[Named],
    margins: Mapping[str, float],
    budget: float,
    subsets: Mapping[str, Sequence[Subset]],
) -> list[Watch]:
    """The metrics that every run of the baseline defines. `subsets` is by audit."""
    names = list(dict.fromkeys(map(face, runs[-1])))
    known = [*names, *(name.partition(".")[2] for name in names), *map(_kind, names)]
    for name in margins.keys() - set(known):
        raise InputError(
            f"`--margin`: no metric is called {quoted(name)}. {suggestion(name, known)}"
        )
    whole = dict(_baselines(runs))
    found = list(_measured(whole, subsets))
    families = Counter(one.family for one in found)
    z = NormalDist().inv_cdf(1 - _UNSETTLED / max(sum(bool(one.subset) for one in found), 1))
    watched = []
    for one in found:
        alpha = budget / len(families) / families[one.family]
        detectable = math.ceil(100 * one.baseline.detectable(alpha)) / 100
        name = face(one.name)
        given = margins.get(name, margins.get(name.partition(".")[2], margins.get(_kind(name))))
        margin = _margin(one, given, detectable)
        excused = None
        # A margin that the user set is a promise that they asked for.
        if one.subset and detectable > margin and not (one.own and given):
            noise = max(one.baseline.noise, whole[one.name].noise)
            excused = max(margin, z * math.sqrt(noise / one.baseline.items))
        watched.append(
            Watch(
                name=one.name,
                baseline=one.baseline,
                alpha=alpha,
                margin=margin,
                detectable=detectable,
                subset=one.subset,
                own=one.own,
                excused=excused,
            )
        )
    return watched


def _kind(name: str) -> str:
    """A watch's metric, without the audit before it or a criterion after."""
    return name.split(".")[1]


def _baselines(runs: Sequence[Named]) -> Iterator[tuple[str, Baseline]]:
    for name in runs[-1]:
        every = [run[name] for run in runs if name in run]
        whole = len(every) == len(runs) or _kind(name) == SAME
        if whole and len({s.basis for s in every}) == 1 and _defined(found := Baseline(every)):
            yield name, found


def _defined(baseline: Baseline) -> bool:
    return baseline.items > 1 and not math.isnan(baseline.value)


def _measured(
    whole: Mapping[str, Baseline], subsets: Mapping[str, Sequence[Subset]]
) -> Iterator[_Measured]:
    split = {}
    homes = {}
    for name, baseline in whole.items():
        audit, _, metric = name.partition(".")
        run = baseline.runs[0]
        scored = {run.ids[index] for index in np.flatnonzero(run.sums.any(axis=0)).tolist()}
        classes = (one for one in subsets.get(audit, ()) if one.kind == "class")
        homes[name] = next((one for one in classes if scored <= one.ids), None)
        yield _Measured(name, baseline, homes[name], own=True)
        if metric not in RATES:
            split[name] = run
    for audit, of_audit in subsets.items():
        scores = {name: run for name, run in split.items() if name.partition(".")[0] == audit}
        for name, subset in breakdowns(scores, of_audit):
            if home := homes[name]:  # No other item need be asked for it.
                subset = replace(subset, ids=subset.ids & home.ids)
            ids = sorted(subset.ids)
            if _defined(part := Baseline([run.among(ids) for run in whole[name].whole])):
                yield _Measured(name, part, subset, own=False)


def _margin(one: _Measured, given: float | None, detectable: float) -> float:
    if not one.own:
        return max(given, min(2 * given, WIDEST)) if given else WIDEST
    if given:
        return given
    if _kind(one.name) in _STRICT and one.name != _ASIDE:
        return MARGIN
    return min(max(MARGIN, detectable), WIDEST)
