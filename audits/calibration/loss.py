"""What the rows that could not be used might hide."""

from dataclasses import dataclass

import numpy as np

from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.calibration.evidence import Confidences
from voirdire.audits.paths.planned import add_loss
from voirdire.stats.forecasts import Forecasts


@dataclass(frozen=True)
class Filled:
    """The evidence with every unknown outcome at one end."""

    # A row for each of the evidence's, and then for each of the questions that got no reply.
    # A missing confidence is the most misleading one that the model ever gave.
    everything: Forecasts
    # Only the rows with a confidence of their own.
    stated: Forecasts


def filled(evidence: Confidences, source: str) -> list[Filled]:
    """All wrong, and all right. Empty if nothing was lost, or everything."""
    usable = evidence.usable(source)
    if usable.sum() in (0, evidence.planned):
        return []
    unseen = max(evidence.planned - len(usable), 0)
    stated = np.append(evidence.sources[source], np.full(unseen, np.nan))
    outcome = np.append(evidence.outcome, np.full(unseen, np.nan))
    size = np.bincount(evidence.item).max()
    item = np.append(evidence.item, evidence.item.max() + 1 + np.arange(unseen) // size)
    found = []
    for end in (0.0, 1.0):
        happened = np.nan_to_num(outcome, nan=end)
        worst = np.where(happened > 0.5, np.nanmin(stated), np.nanmax(stated))
        everything = Forecasts(np.where(np.isnan(stated), worst, stated), happened, item)
        found.append(Filled(everything, everything.where(~np.isnan(stated))))
    return found


def add_lost_rows(result: Result, evidence: Confidences, source: str, analysis: Analysis) -> None:
    add_loss(
        result,
        analysis,
        items=evidence.members,
        item=evidence.item,
        outcome=evidence.outcome,
        usable=evidence.usable(source),
        failed=evidence.failed,
        ids=evidence.ids,
        names=("no event", "event") if evidence.event else ("wrong", "right"),
    )
