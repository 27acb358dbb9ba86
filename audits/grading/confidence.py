"""Whether the probability that a judge gives its own grade can be taken at face value."""

import numpy as np

from voirdire.audits.base.ceiling import excuse
from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.display import number
from voirdire.audits.base.result import Example, Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.calibration import findings
from voirdire.audits.calibration.evidence import Confidences
from voirdire.audits.calibration.examples import worst_cases
from voirdire.audits.calibration.loss import filled
from voirdire.audits.grading.measures import GradeRows
from voirdire.stats.calibration import ece, ece_floor
from voirdire.stats.discrimination import auroc
from voirdire.stats.estimate import SIGNED, pooled_mean
from voirdire.stats.forecasts import bin_edges
from voirdire.stats.ranges import ranges

_SOURCE = "grade"


def add_calibration(result: Result, graded: GradeRows, analysis: Analysis) -> None:
    rows = graded.labelled
    ids = [graded.grades.items[row].id for row in np.flatnonzero(rows).tolist()]
    evidence = Confidences(
        sources={_SOURCE: graded.grades.confidence[rows]},
        outcome=np.where(graded.read, graded.matches, np.nan)[rows],
        item=graded.grades.item[rows],
        ids=(),
        counts=graded.grades.counts,
        planned=int(rows.sum()),
        example=lambda title, row: Example(title, [("Item", ids[row])]),
    )
    data = evidence.forecasts(_SOURCE, evidence.usable(_SOURCE))
    if len(data) < LEAST_COVERAGE * graded.both.sum():
        result.notes.append(
            "The grades carry no confidence. Logprobs or `--verdict-format json` would give one."
        )
        return
    edges = bin_edges(data.confidence, equal_mass=analysis.binning == "equal-mass")
    error = ece(data, edges)
    result.metrics["ece"] = Metric("Calibration error (ECE)", error, "score")
    result.metrics["auroc"] = Metric("Ranking of right grades (AUROC)", auroc(data))
    excess = pooled_mean(data.confidence - data.outcome, data.item, SIGNED)
    extremes = filled(evidence, _SOURCE)

    def check(slack: float) -> Finding:
        return findings.calibration(
            error,
            ece_floor(data, edges),
            findings.direction(excess, event=False),
            ranges(data),
            analysis.tolerance.ece + slack,
            graded.coverage,
            event=False,
            range_gap=analysis.tolerance.range_gap + slack,
            extremes=[ece(one.everything, edges) for one in extremes],
            extreme_bins=[ranges(one.stated) for one in extremes if len(one.stated) > len(data)],
        )

    result.findings.append(check(0))
    if result.findings[-1].status == "fail":
        result.examples += worst_cases(evidence, _SOURCE)
    # A wrong label makes a right grade look wrong, and so a sure judge overconfident.
    raters = graded.raters
    if raters and raters.enough and (excess.value or 0) > 0:
        noise = raters.noise(graded.step)
        if check(noise).status != "fail":
            why = f"About {number(noise)} of the ratings are wrong, which could explain this gap."
            excuse(result, "calibration", why)
