"""The audits' check of agreement with labels, on the verdicts that the judge stands by.

An accuracy in all says little where one label is common, so each class is held to its own bar.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Finding, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.grading import analysis as grading
from voirdire.audits.grading.survey import Grades
from voirdire.audits.judging.survey import Docket
from voirdire.audits.pairwise import analysis as pairwise
from voirdire.audits.pairwise.evidence import A_WINS, Verdicts
from voirdire.data.repeated import same_questions
from voirdire.judge.procedure import Case

_CHECK = "judge_accuracy"
_CLASS_RATES = ("true_positive_rate", "true_negative_rate", "good_graded_high", "bad_graded_low")


def add_quality(
    result: Result, docket: Docket, labelled: Sequence[Case], analysis: Analysis
) -> Finding | None:
    """Returns the finding, if the judge did not clear the check."""
    decided = [case for case in labelled if case.verdict.outcome is not None]
    if not decided:
        return None
    audited = _audited(docket, decided, analysis)
    found = next((f for f in audited.findings if f.name == _CHECK and not f.untested), None)
    if found is None:
        return None
    result.metrics |= {k: v for k, v in audited.metrics.items() if k in _CLASS_RATES}
    if found.metric:
        # The run's own `kappa` and `accuracy` count the abstentions' leanings too.
        name = found.metric
        if name in ("kappa", "accuracy"):
            name += "_where_decided"
        result.metrics[name] = audited.metrics[found.metric]
        found = replace(found, metric=name)
    result.findings.append(found)
    return None if found.status == "pass" else found


def _audited(docket: Docket, cases: Sequence[Case], analysis: Analysis) -> Result:
    items = [case.item for case in cases]
    said = [str(case.verdict.outcome) for case in cases]
    repeats = Repeats.even(np.zeros((0, 1, 1)), np.zeros(0, np.intp))
    analysis = analysis.model_copy(update={"group_by": ()})
    if scale := docket.survey.scale:
        grades = Grades(
            items=items,
            scale=scale,
            said=np.array(list(map(scale.step, said)), float),
            confidence=np.full(len(items), np.nan),
            replies=said,
            item=same_questions(items),
            counts=docket.counts,
            planned=len(items),
            repeats=repeats,
        )
        return grading.analyze(grades, analysis)
    verdicts = Verdicts(
        items=items,
        first=np.array([[A_WINS[one]] for one in said]),
        replies=[(one,) for one in said],
        item=same_questions(items),
        counts=docket.counts,
        planned=len(items),
        chance=np.full((len(items), 1), np.nan),
        repeats=repeats,
    )
    return pairwise.analyze(verdicts, analysis)
