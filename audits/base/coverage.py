"""Whether the lost replies fall evenly on the classes and groups.

A reply is lost if it was refused, cut off or unreadable, or if its call failed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voirdire.audits.base.checks import LEAST_COVERAGE, MEND_LOSSES
from voirdire.audits.base.display import point, shown
from voirdire.audits.base.groups import (
    Split,
    class_members,
    column_of,
    group_members,
    stands_apart,
    surely_apart,
)
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Example, Finding, Grid, Metric, Result, Status
from voirdire.audits.base.settings import Analysis
from voirdire.stats.estimate import FEWEST_ITEMS, Estimate, Ints
from voirdire.stats.norms import z_against_rest
from voirdire.types import Item
from voirdire.wording import enumerated, quoted


@dataclass(frozen=True)
class _Loss:
    """Of one class or group."""

    kind: str
    name: str
    items: int
    share: Estimate
    # That share less the share among the other rows.
    gap: Estimate
    others: Estimate
    # The item that lost the most.
    example: str


def add_coverage(
    result: Result,
    items: Sequence[Item],
    usable: ArrayLike,
    analysis: Analysis,
    *,
    classes: Sequence[str | None] = (),
    item: Ints | None = None,
    by: Mapping[str, Split] | None = None,
    ids: Sequence[str] = (),
) -> None:
    """The check `uneven_loss`. It adds nothing if nothing was lost.

    `items` has a row for all that was planned, and `usable` says for each whether it, or what share
    of its replies, could be used. `classes` has each row's label, which is shown as it is, or None.
    `item` numbers the rows that are resampled together. `by` has further ways to split them.
    `ids` names each row, where `items` do not.
    """
    lost = 1 - np.asarray(usable, float)
    if not lost.any():
        return
    splits = {
        # A label on a handful of rows is no class: one stray loss would decide its share.
        "label": class_members(classes, FEWEST_ITEMS),
        column_of(analysis): group_members(items, analysis),
    }
    for kind, (names, index) in (by or {}).items():
        splits[kind] = {names[n]: index == n for n in np.unique(index[index >= 0])}
    if not (splits := {kind: parts for kind, parts in splits.items() if len(parts) > 1}):
        return
    item = np.arange(len(lost)) if item is None else item
    z = z_against_rest(*map(len, splits.values()))
    ids = ids or [one.id for one in items]
    losses = []
    for kind, parts in splits.items():
        known = np.any(list(parts.values()), axis=0)
        share = Rows("", lost * known, known * 1.0, item)
        losses += [
            _Loss(
                kind=kind,
                name=name,
                items=len(np.unique(item[rows])),
                share=share.estimate(rows),
                gap=share.gap(rows, z),
                others=share.estimate(~rows),
                example=ids[int((lost * rows).argmax())] if len(ids) == len(lost) else "",
            )
            for name, rows in parts.items()
        ]
    _report(result, losses, enumerated(list(splits), "and"), analysis.tolerance.group_gap)


def _report(result: Result, losses: list[_Loss], kinds: str, limit: float) -> None:
    # Name a part that fails the check, and of two that differ, the one that lost more.
    worst = max(
        _failing(losses, limit) or losses,
        key=lambda loss: (max(loss.gap.low or 0, 0), loss.share.value),
    )
    status = _status(losses, limit)
    lead = "Lost replies fall unevenly. " if status == "fail" else ""
    message = (
        f"{lead}Where {worst.kind} is {quoted(worst.name, 60)}, {shown(worst.share)} of the "
        f"replies were refused, cut off, unreadable or failed, against {point(worst.others)} "
        f"elsewhere: a difference of {shown(worst.gap, 'points')}; the limit is "
        f"{100 * limit:g}."
    )
    advice = ""
    if status in ("fail", "inconclusive"):
        advice = f"The other figures describe only what was answered. {MEND_LOSSES}"
    result.metrics["uneven_loss"] = Metric("Excess of lost replies", worst.gap, "points")
    finding = Finding(
        name="uneven_loss",
        title=f"Lost replies by {kinds}",
        message=message,
        metric="uneven_loss",
        status=status,
        advice=advice,
        estimate=worst.gap,
        allowed=(-limit, limit),
    )
    result.findings.append(finding)
    if status == "fail" and worst.example and (worst.gap.value or 0) > 0:
        gist = f"Item {quoted(worst.example)} ({quoted(worst.name, 60)}) lacks a usable reply."
        texts = [("Item", worst.example), ("Class or group", worst.name)]
        title = "A lost reply, where they are commonest"
        result.examples.append(Example(title, texts, checks=("uneven_loss",), gist=gist))
    rows = [
        (loss.kind.replace("`", ""), loss.name, f"{loss.items:,}", shown(loss.share))
        for loss in losses
    ]
    result.tables.append(Grid("Where replies were lost", ("By", "Part", "Items", "Lost"), rows))


def _failing(losses: list[_Loss], limit: float) -> list[_Loss]:
    """Where most replies are lost in a part and outside it, the part is not singled out."""
    return [
        loss
        for loss in losses
        if surely_apart(loss.gap) > limit
        if min(loss.share.value or 0, loss.others.value or 0) <= 0.5
    ]


def _status(losses: list[_Loss], limit: float) -> Status | None:
    """A few stray losses in a small part earn no pass, and raise no doubt either.

    The checks that they could overturn say so themselves.
    """
    if _failing(losses, limit):
        return "fail"
    for loss in losses:
        if stands_apart(loss.gap, limit) or 1 - (loss.share.value or 0) < LEAST_COVERAGE:
            return "inconclusive"
    bounds = (bound for loss in losses for bound in (loss.gap.low, loss.gap.high))
    return "pass" if all(bound is not None and abs(bound) <= limit for bound in bounds) else None
