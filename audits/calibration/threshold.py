"""Accepting only the confident answers: from which confidence, and with what guarantee."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from voirdire.audits.base.display import point, shown
from voirdire.audits.base.groups import Split
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.calibration.calibrator import likelier_side
from voirdire.stats import selection
from voirdire.stats.estimate import pooled_mean, undefined
from voirdire.stats.forecasts import Forecasts
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import counted, quoted


@dataclass(frozen=True)
class Search:
    """The search for a threshold on one scale."""

    data: Forecasts
    # How sure each answer is, and whether it is right.
    calls: Forecasts
    chosen: selection.Selection | None
    # What the error among the accepted is guaranteed not to pass.
    bound: float

    @property
    def cut(self) -> str | None:
        return _exactly(self.chosen.threshold, self.calls) if self.chosen else None


def search(data: Forecasts, target: float, *, event: bool) -> Search:
    """A row whose outcome is NaN counts as wrong: the guarantee must survive it."""
    sure = data.confidence
    right = data.outcome == 1
    if event:  # The decision is the likelier side, and the confidence is that side's probability.
        sure = likelier_side(data.confidence)
        right = data.outcome == (data.confidence >= 0.5)
    calls = Forecasts(sure, right * 1.0, data.item)
    chosen, bound = selection.guaranteed(calls, target) or (None, 1.0)
    return Search(data=data, calls=calls, chosen=chosen, bound=bound)


def add_threshold(
    result: Result, found: Search, target: float, scale: str, parts: Sequence[Split], *, event: bool
) -> None:
    """`scale` says which confidence the threshold is for. `parts` split the rows searched."""
    what = "calls" if event else "answers"
    score = "the likelier side" if event else "confidence"
    parts = [([quoted(name, 60) for name in names], index) for names, index in parts]
    if event:  # Calls on a rare event can be mostly right, and yet miss every event.
        said = (found.data.confidence >= 0.5).astype(np.intp)
        happened = np.nan_to_num(found.data.outcome, nan=-1).astype(np.intp)
        parts = [
            *parts,
            (["calls of no", "calls of yes"], said),
            (["the cases without the event", "the cases with the event"], happened),
        ]
    kept = error = undefined("no threshold qualifies", found.calls.items)
    brief = "" if found.chosen else "none"
    if found.chosen:
        kept = found.chosen.coverage
        error = found.chosen.error
        message = (
            f"Accepting only {what} with {score} at {found.cut} or more, {scale}, keeps "
            f"{shown(kept)} of them, and {shown(error)} of those are wrong. With 95% confidence "
            f"that error is at most {found.bound:.1%}, within the target of {100 * target:g}%."
        )
        if exception := _exception(found.calls, found.chosen.threshold, target, parts):
            message += exception
            brief = f"{point(kept)}, but not in every part"
        advice = (
            f"Apply the threshold only to the confidence {scale}, and send the rest to a person. "
            "The guarantee holds for a mix of items like this one."
        )
    else:
        message = (
            f"No threshold can guarantee that at most {100 * target:g}% of the accepted {what} "
            "are wrong."
        )
        advice = (
            "Accept nothing on confidence alone. More items, or a looser `--target-error`, "
            "may find one."
        )
    if unknown := int(np.isnan(found.data.outcome).sum()):
        message += f" This counts as wrong {counted(unknown, 'row')} with no known outcome."
    result.metrics |= {
        "threshold_coverage": Metric(f"Share accepted at {100 * target:g}% error", kept),
        "threshold_error": Metric("Error among the accepted", error),
    }
    title = "Share safe to accept"
    finding = Finding(
        name="threshold",
        title=title,
        message=message,
        metric="threshold_coverage",
        status=None,
        advice=advice,
        brief=brief,
    )
    result.findings.append(finding)
    result.charts.append(_risk_coverage(found.calls, what, scale))


def _exception(calls: Forecasts, threshold: float, target: float, parts: Sequence[Split]) -> str:
    """The part whose own error is furthest past the target, if any surely is."""
    z = simultaneous_z(sum(len(names) for names, _ in parts) or 1)
    accepted = np.flatnonzero(calls.confidence >= threshold)
    errors = []
    for names, index in parts:
        part = index[accepted]
        order = accepted[np.argsort(part, kind="stable")]
        _, *members = np.split(order, np.searchsorted(index[order], np.arange(len(names))))
        for name, rows in zip(names, members, strict=True):
            item = np.unique(calls.item[rows], return_inverse=True)[1]
            errors.append((name, pooled_mean(1 - calls.outcome[rows], item, z=z)))
    past = [(name, error) for name, error in errors if (error.low or 0) > target]
    if not past:
        return ""
    name, error = max(past, key=lambda found: found[1].low or 0)
    return f" That is an average, and does not hold for {name}: {shown(error)} are wrong."


def _exactly(threshold: float, data: Forecasts) -> str:
    """As few digits as accept the same rows: logprobs crowd at 0.9999 and above."""
    below = data.confidence[data.confidence < threshold].max(initial=-1)
    for digits in range(2, 18):
        short = Decimal(repr(threshold)).quantize(Decimal(10) ** -digits, ROUND_FLOOR)
        if float(short) > below:
            break
    return f"{short:f}"


def _risk_coverage(data: Forecasts, what: str, scale: str) -> Chart:
    steps = [selection.select(data, cut) for cut in selection.thresholds(data.confidence)]
    series = Series("Error", [s.coverage.value or 0 for s in steps], [s.error for s in steps])
    listed = steps[:: -max(1, len(steps) // 5)][::-1]
    rows: list[tuple[str, ...]] = [
        (_exactly(s.threshold, data), shown(s.coverage), shown(s.error)) for s in listed
    ]
    title = "Errors against the share accepted"
    return Chart(
        name="risk_coverage",
        title=title,
        caption=(
            f"The most confident {what} come first. If confidence is useful, the curve starts low."
        ),
        x_label="Share accepted",
        y_label="Wrong among the accepted",
        series=[series],
        table=Grid(
            title, (f"Threshold, {scale}".replace("`", ""), "Accepted", "Wrong among them"), rows
        ),
    )
