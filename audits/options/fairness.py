"""The picks by group, and what cannot be compared without gold or shared labels."""

from dataclasses import replace

import numpy as np

from voirdire.audits.base.display import point, shown
from voirdire.audits.base.groups import Parts, column_of
from voirdire.audits.base.layouts import Scoresheet, add_fairness
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import label_names, parts_of, widest_gap
from voirdire.audits.base.result import Finding, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.options.evidence import Picks
from voirdire.wording import quoted


def add_picks_by_group(result: Result, picks: Picks, sheet: Scoresheet, analysis: Analysis) -> None:
    lost = (0, len(picks.lost))
    others = {}
    if picks.whole.any():
        others["answer_consistency"] = Rows(
            label=result.metrics["answer_consistency"].label,
            totals=np.pad(picks.steady, lost),
            counts=np.pad(picks.whole * 1.0, lost),
            item=np.arange(len(sheet.items)),
            lost=np.pad(picks.rotated & ~picks.whole, lost, constant_values=True) * 1.0,
        )
    rates = {} if sheet.labelled.any() else _pick_rates(picks, sheet, analysis)
    add_fairness(result, "options", sheet, others | rates if others else {}, analysis)
    groups = parts_of(sheet.items, analysis)
    if groups and not sheet.labelled.any():
        result.findings.append(_uncompared(rates, groups, analysis))
    elif groups and not sheet.members:
        result.notes.append(
            "The questions do not share their labels, so the groups are compared on accuracy "
            "alone, and not on which answers they get."
        )


def _pick_rates(picks: Picks, sheet: Scoresheet, analysis: Analysis) -> dict[str, Rows]:
    rates = {}
    everyone = np.ones(len(sheet.items), bool)
    for count, (text, name) in enumerate(label_names(sheet.items, analysis).items(), 1):
        option = np.array([item.choices.index(text) for item in picks.items], np.intp)
        share = picks.votes[np.arange(len(option)), option] / picks.calls
        totals = np.pad(share, (0, len(picks.lost)))
        rates[f"picks_{count}"] = sheet.rows(f"Picks of {quoted(name, 40)}", totals, everyone)
    return rates


def _uncompared(rates: dict[str, Rows], groups: Parts, analysis: Analysis) -> Finding:
    finding = Finding(
        name="group_errors",
        title=f"Errors by {column_of(analysis)}",
        message="There are no gold answers, so the groups' errors were not compared.",
        advice="Add the right answers to the data.",
        brief="not compared",
        untested=True,
    )
    if not (found := widest_gap(list(rates.values()), groups, analysis.tolerance.group_gap)):
        return finding
    where, label, gap = found
    message = (
        f"{label} differ from the rest by {shown(gap, 'points')} where {where}. Without gold "
        "answers, nothing tells whether the cases deserve that."
    )
    brief = point(gap, "points")
    return replace(finding, message=message, status="inconclusive", brief=brief, untested=False)
