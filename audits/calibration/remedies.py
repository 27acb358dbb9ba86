"""What to do about a confidence: recalibrate it, or accept only answers above a threshold."""

from decimal import ROUND_FLOOR, Decimal

import numpy as np

from voirdire.audits.calibration.saved import CALIBRATOR_FILE, SavedCalibrators
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.wording import shown
from voirdire.stats import scores, selection
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import pooled_mean, undefined
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.recalibration import fit_calibrators, held_out

FEWEST_TO_FIT = 30


def add_recalibration(result: Result, data: Forecasts, source: str, *, equal_mass: bool) -> None:
    if data.items < FEWEST_TO_FIT or np.ptp(data.outcome) == 0:
        return
    stated, fits = held_out(data)
    versions = {"as stated": stated} | fits
    scored = {
        name: (
            ece(version, bin_edges(version.confidence, equal_mass=equal_mass)),
            scores.brier(version),
            scores.log_loss(version),
        )
        for name, version in versions.items()
    }
    best = min(fits, key=lambda name: scored[name][1].value or 0)
    before, after = ((v.confidence - v.outcome) ** 2 for v in (stated, fits[best]))
    reach = float(np.abs(before - after).max())
    # The best of three was picked, so the interval allows for three.
    gain = pooled_mean(before - after, stated.item, (-reach, reach), simultaneous_z(len(fits)))
    for name in fits:
        result.metrics[f"ece_{name}"] = Metric(
            f"ECE after {name} scaling", scored[name][0], "score"
        )
    result.metrics["recalibration_gain"] = Metric("Fall in Brier score", gain, "score")
    if (gain.low or 0) > 0:
        message = (
            f"It helps. On items that it was not fitted on, the {best} method brings "
            f"the calibration error to {shown(scored[best][0], 'score')}. It changes what the "
            "number means, not which answers are right."
        )
        advice = f"Map new confidences through `{CALIBRATOR_FILE}` in this folder."
    else:
        message, advice = "On this many items it is not shown to improve the confidence.", ""
    brief = f"helps ({best})" if advice else "no gain shown"
    finding = Finding("recalibration", "Recalibration", message, None, None, advice, brief)
    result.findings.append(finding)
    rows = [(name, *(shown(score, "score") for score in row)) for name, row in scored.items()]
    header = ("Confidence", "ECE", "Brier score", "Log loss")
    result.tables.append(
        Table("Recalibration: fitted on half of the items, scored on the rest", header, rows)
    )
    methods = fit_calibrators(data)
    saved = SavedCalibrators(confidence=source, items=data.items, best=best, methods=methods)
    result.files[CALIBRATOR_FILE] = saved.model_dump()


def add_threshold(result: Result, data: Forecasts, target: float, *, event: bool) -> None:
    what, score = "answers", "confidence"
    if event:  # The decision is the likelier side, and the confidence is that side's probability.
        right = (data.confidence >= 0.5) == (data.outcome > 0.5)
        sure = np.maximum(data.confidence, 1 - data.confidence).round(15)
        data, what, score = Forecasts(sure, right * 1.0, data.item), "calls", "the likelier side"
    found = selection.guaranteed(data, target)
    kept = error = undefined("no threshold qualifies", data.items)
    if found:
        chosen, bound = found
        kept, error = chosen.coverage, chosen.error
        cut = _exactly(chosen.threshold, data)
        message = (
            f"Accepting only {what} with {score} at {cut} or more keeps {shown(kept)} of them, "
            f"and {shown(error)} of those are wrong. With 95% confidence that error is at most "
            f"{bound:.1%}, within the target of {100 * target:g}%."
        )
        advice = "Send the rest to a person. The guarantee holds for items like these."
    else:
        message = (
            f"No threshold can guarantee that at most {100 * target:g}% of the accepted {what} "
            "are wrong."
        )
        advice = (
            "Accept nothing on confidence alone. More items, or a looser `--target-error`, "
            "may find one."
        )
    result.metrics |= {
        "threshold_coverage": Metric(f"Share accepted at {100 * target:g}% error", kept),
        "threshold_error": Metric("Error among the accepted", error),
    }
    result.facts |= {"target_error": target, "threshold": found[0].threshold if found else None}
    title, brief = "Share safe to accept", "" if found else "none"
    finding = Finding("threshold", title, message, "threshold_coverage", None, advice, brief)
    result.findings.append(finding)
    result.charts.append(_risk_coverage(data, what))


def _exactly(threshold: float, data: Forecasts) -> str:
    """As few digits as accept the same rows: logprobs crowd at 0.9999 and above."""
    below = data.confidence[data.confidence < threshold].max(initial=-1)
    for digits in range(2, 18):
        short = Decimal(repr(threshold)).quantize(Decimal(10) ** -digits, ROUND_FLOOR)
        if float(short) > below:
            break
    return f"{short:f}"


def _risk_coverage(data: Forecasts, what: str) -> Chart:
    steps = [selection.select(data, cut) for cut in selection.thresholds(data.confidence)]
    series = Series("Error", [s.coverage.value or 0 for s in steps], [s.error for s in steps])
    listed = steps[:: -max(1, len(steps) // 5)][::-1]
    rows: list[tuple[str, ...]] = [
        (_exactly(s.threshold, data), shown(s.coverage), shown(s.error)) for s in listed
    ]
    title = "Errors against the share accepted"
    return Chart(
        "risk_coverage",
        title,
        f"The most confident {what} come first. If confidence is useful, the curve starts low.",
        "Share accepted",
        "Wrong among the accepted",
        [series],
        Table(title, ("Threshold", "Accepted", "Wrong among them"), rows),
    )
