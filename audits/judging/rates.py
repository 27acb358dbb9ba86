"""The rate that a file's verdicts add up to: in all, corrected by labels, and by group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import add_groups
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.judging.survey import Docket
from voirdire.audits.pairwise.evidence import A_WINS
from voirdire.judge.procedure import Case
from voirdire.stats.corrected import corrected_mean
from voirdire.stats.estimate import mean
from voirdire.wording import counted


def _worth(case: Case, name: object) -> float:
    """What an outcome adds to the rate: a win for A, a pass, or its place on the scale."""
    if name is None:
        return np.nan
    if "tie" in case.outcomes:
        return A_WINS[str(name)]
    if "pass" in case.outcomes:
        return float(name == "pass")
    grades = np.array(case.outcomes, float)
    return float(np.interp(float(str(name)), (grades.min(), grades.max()), (0, 1)))


def _rate_name(docket: Docket) -> str:
    if scale := docket.survey.scale:
        return "Pass rate" if scale.binary else "Mean grade, as a share of the scale"
    return "Win rate of A"


def add_rates(result: Result, docket: Docket, done: Sequence[Case]) -> None:
    what = _rate_name(docket)
    raw = mean([_worth(case, case.verdict.outcome) for case in done])
    labels = np.array([_worth(case, case.item.gold) for case in done])
    # An abstention has a leaning, so every case counts; the labels correct what that gets wrong.
    leanings = np.nan_to_num([_worth(case, case.verdict.leaning) for case in done], nan=0.5)
    corrected = corrected_mean(leanings, labels)
    alone = mean(labels)
    result.metrics |= {
        "rate_raw": Metric(f"{what}, by the judge", raw),
        "rate_corrected": Metric(f"{what}, corrected", corrected),
        "rate_labels": Metric(f"{what}, by the labels alone", alone),
    }
    message = f"Among the cases that it decided, the judge gives {shown(raw)}."
    advice = ""
    if corrected.value is None:
        advice = "Label a random few dozen rows to correct this for the judge's errors."
    else:
        message += (
            f" Corrected for its errors on {counted(alone.n, 'label')}, it is {shown(corrected)}; "
            f"the labels alone give {shown(alone)}. That holds if the labelled rows are a random "
            "sample."
        )
    headline = "rate_raw" if corrected.value is None else "rate_corrected"
    result.findings.append(Finding("rate", what, message, headline, advice=advice))


def add_by_group(result: Result, docket: Docket, analysis: Analysis) -> None:
    cases = docket.cases

    def rows(label: str, values: Sequence[float]) -> Rows:
        return replace(Rows.of(np.array(values, float), np.arange(len(cases))), label=label)

    measures = {
        "rate_raw": rows(_rate_name(docket), [_worth(c, c.verdict.outcome) for c in cases]),
        "coverage": rows("Cases decided", [c.verdict.outcome is not None for c in cases]),
    }
    if docket.survey.rules.panel:
        measures["escalation_rate"] = rows("Cases escalated", [c.verdict.escalated for c in cases])
    if any(case.item.gold for case in cases):
        measures["agreement"] = rows("Agreement with the labels", list(map(_right, cases)))
    earlier = len(result.findings)
    items = [case.item for case in cases]
    add_groups(result, "judge", items, measures, analysis, 1.0, compared=["rate_raw"])
    # That one group's answers are better is a finding about them, and no fault of the judge.
    result.findings[earlier:] = [
        replace(finding, status=None, advice="") for finding in result.findings[earlier:]
    ]


def _right(case: Case) -> float:
    if case.verdict.outcome is None or not case.item.gold:
        return np.nan
    return float(str(case.verdict.outcome) == case.item.gold)
