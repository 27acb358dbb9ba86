"""A bias measured again on the cases where it can show, so that easy cases do not dilute it."""

from dataclasses import replace

from voirdire.audits.base.checks import Ruling, deciding, excludes, strictest
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import Bound
from voirdire.audits.base.result import Finding, Result
from voirdire.stats.estimate import Estimate
from voirdire.stats.looks import widened

# A bias shows in full on close cases, and a fair judge's verdicts there are coin tosses. So the
# limit is this many times the one on all cases.
WIDER = 2
# With fewer items than this, coin tosses could seldom be cleared.
_ENOUGH = 150
# While more can be had, so many are worth the calls.
_WORTH_ASKING = 50
_TOO_FEW = Finding(
    name="close_cases",
    title="Bias on some cases alone",
    message="Some kinds of case were too few to rule out a bias that shows only on them.",
    advice=f"It takes about {_ENOUGH} of each kind: equal pairs, or good and bad answers.",
    brief="not tested",
    untested=True,
)


class Bias:
    """One check's conditions, by their metrics' names: all cases, and each kind of close case."""

    def __init__(self, metric: str, whole: Bound, coverage: float, noun: str) -> None:
        self._bounds = {metric: whole}
        self._rulings = {metric: whole.rule(coverage, noun)}
        self._waived = False

    def add_close(self, metric: str, cases: Rows, bound: Bound, noun: str, growth: float) -> str:
        """Returns a remark on what these cases leave open.

        Cases too few to be cleared stand in the way of a pass only if they show a bias, or if
        their lost replies could hide one. A run may yet have `growth` times as many.
        """
        self._bounds[metric] = bound
        ruling = self._rulings[metric] = bound.rule(1, noun)
        enough = cases.planned * growth >= (_WORTH_ASKING if growth > 1 else _ENOUGH)
        if ruling.status != "inconclusive" or enough or bound.standing_out():
            return ""
        # Nothing has cleared them, so a bias gets no benefit of the doubt for looks or checks.
        with widened(1):
            plain = (cases.estimate(), *cases.extremes())
        for found in plain:
            faulty = bound.either_way or (found.value or 0) > bound.fair
            if faulty and excludes(found, bound.fair):
                return ""
        self._rulings[metric] = Ruling("pass")
        self._waived = True
        return f" The {noun} are too few to rule out a bias on them alone."

    def name_gap(self, result: Result) -> None:
        """What a pass leaves open is listed as not tested, once for all the checks."""
        if self._waived and self.ruling.status == "pass" and _TOO_FEW not in result.findings:
            result.findings.append(_TOO_FEW)

    @property
    def ruling(self) -> Ruling:
        return strictest(self._rulings.values())

    def is_open(self, metric: str) -> bool:
        return metric in self._rulings and self._rulings[metric].status == "inconclusive"

    @property
    def rests_on_close(self) -> bool:
        """Whether close cases are open, and the whole shows no fault that would be found sooner."""
        (_, whole), *close = self._bounds.items()
        least, most = whole.allowed
        inside = least <= (whole.whole.value or 0) <= most
        return inside and any(self.is_open(metric) for metric, _ in close)

    def beyond(self, share: float) -> list[str]:
        """The metrics that are within their limit, but not within this share of it."""
        return [
            metric
            for metric, bound in self._bounds.items()
            if bound.rule(1, "").status == "pass"
            if replace(bound, limit=share * bound.limit).rule(1, "").status != "pass"
        ]

    @property
    def is_uneven(self) -> bool:
        """Whether some part stands out."""
        return any(bound.standing_out() for bound in self._bounds.values())

    @property
    def metric(self) -> str:
        return deciding(self._rulings)

    @property
    def telling(self) -> tuple[str, Estimate]:
        """The figure that decided, after the words for its part. On a pass, any that is off."""
        if self.ruling.status == "pass":
            for bound in self._bounds.values():
                if excludes(bound.whole, bound.fair):
                    return "", bound.whole
        name, found = self._bounds[self.metric].worst
        return f", where {name}" if name else "", found
