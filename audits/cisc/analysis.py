"""The weighted vote beside one path and majority voting."""

import math

import numpy as np

from voirdire.audits.checks import difficulty, rule
from voirdire.audits.paths.pool import Pool
from voirdire.audits.result import Finding, Metric, Result
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import shown
from voirdire.stats import voting
from voirdire.stats.discrimination import wqd
from voirdire.stats.estimate import mean


def analyze(pool: Pool, analysis: Analysis) -> Result:
    answers, confidence = pool.answers, pool.confidence[pool.method]
    temperatures, _ = voting.cross_fit(answers, confidence)
    weights = voting.softmax_weights(confidence, temperatures)
    majority = voting.whole_pool(answers, np.ones(answers.shape)).leader[-1, :, 0] == 0
    weighted = voting.whole_pool(answers, weights).leader[-1, :, 0] == 0
    gain = mean(weighted.astype(float) - majority, (-1, 1))
    within = wqd(pool.forecasts(pool.method))
    ruling = rule(within, (0.5 - analysis.tolerance.wqd, math.inf), pool.coverage, "questions")
    result = Result(
        "Confidence-weighted voting", "Does confidence pick out the right answers?", pool.counts
    )
    result.metrics = {
        "accuracy_single": Metric("Accuracy of one path", pool.accuracy),
        "accuracy_majority": Metric("Accuracy of the majority vote", mean(majority)),
        "accuracy_cisc": Metric("Accuracy of the weighted vote", mean(weighted)),
        "accuracy_gain": Metric("Weighted less majority", gain, "points"),
        "wqd": Metric("WQD", within),
    }
    result.findings = [
        Finding(
            "confidence_direction",
            "Confidence favours right paths",
            f"WQD is {shown(within)}.",
            "wqd",
            ruling.status,
            ruling.advice,
        ),
        *difficulty(pool.accuracy, pool.chance, pool.levels),
    ]
    result.notes, result.facts = list(pool.notes), {"confidence_method": pool.method}
    return result
