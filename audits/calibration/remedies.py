"""What to do about a confidence: recalibrate it, or accept only answers above a threshold."""

from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import Split
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.calibration.calibrator import CALIBRATOR_FILE, Recalibrator, StoredCalibrators
from voirdire.audits.calibration.evidence import Confidences
from voirdire.audits.calibration.settings import Threshold
from voirdire.audits.calibration.threshold import add_threshold, search
from voirdire.stats import scores
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.stats.norms import simultaneous_z
from voirdire.stats.recalibration import fit_calibrators, held_out

FEWEST_TO_FIT = 30
_TIE_BREAK = 0.001
_USE = f"Map new confidences through `{CALIBRATOR_FILE}` in this folder."
_REFIT = "Fit a new calibrator: analyze these rows again without `--calibrator`."


def add_remedies(
    result: Result, evidence: Confidences, source: str, parts: Sequence[Split], analysis: Analysis
) -> None:
    """One threshold is told, on the scale that the advice leaves the user with."""
    target = analysis.part(Threshold).target_error
    event = evidence.event
    # Whatever has a confidence could be accepted, even if its outcome is unknown.
    rows = np.flatnonzero(~np.isnan(evidence.sources[source]))
    stated = evidence.forecasts(source, rows)
    known = evidence.forecasts(source, evidence.usable(source))
    found = search(stated, target, event=event)
    result.facts |= {
        "target_error": target,
        "threshold": found.chosen.threshold if found.chosen else None,
        "calibrated_threshold": None,
    }
    scale = "after the calibrator that was given" if evidence.mapped else "as the model states it"
    if known.items >= FEWEST_TO_FIT and np.ptp(known.outcome) > 0:
        advice = _REFIT if evidence.mapped else _USE
        best, helps = _add_recalibration(result, known, advice, analysis.binning == "equal-mass")
        # A map of confidences that were mapped already would be misused on stated ones.
        if not evidence.mapped:
            maps, tested = _fit(stated, event=event)
            searches = {
                name: search(_mapped(stated, tested, mapping), target, event=event)
                for name, mapping in maps.items()
            }
            cuts = {name: float(one.cut) if one.cut else None for name, one in searches.items()}
            stored = StoredCalibrators(
                confidence=source,
                items=known.items,
                best=best,
                methods={name: mapping.fit for name, mapping in maps.items()},
                tie_break=_TIE_BREAK,
                event=event,
                target_error=target,
                threshold=cuts[best],
                thresholds=cuts,
            )
            result.files[CALIBRATOR_FILE] = stored.model_dump()
            result.facts["calibrated_threshold"] = cuts[best]
            if helps:
                found = searches[best]
                rows = rows[tested]
                scale = f"after `{CALIBRATOR_FILE}`"
    parts = [(names, index[rows]) for names, index in parts]
    add_threshold(result, found, target, scale, parts, event=event)


def _fit(data: Forecasts, *, event: bool) -> tuple[dict[str, Recalibrator], np.ndarray]:
    """The calibrators, and the rows on which their thresholds may be tested.

    A calibrator keeps the order of the answers, so a threshold means the same on either scale. It
    can change which side of an event is the likelier, so there the test needs rows of its own.
    """
    fitted = ~np.isnan(data.outcome)
    tested = np.ones(len(data), bool)
    if event:
        half = data.item[fitted][data.where(fitted).blocks(2) == 1]
        tested = ~np.isin(data.item, half)
        fitted &= ~tested
    fits = fit_calibrators(data.where(fitted))
    return {name: Recalibrator(fit, _TIE_BREAK, event) for name, fit in fits.items()}, tested


def _mapped(data: Forecasts, rows: np.ndarray, mapping: Recalibrator) -> Forecasts:
    return Forecasts(mapping(data.confidence[rows]), data.outcome[rows], data.item[rows])


def _add_recalibration(
    result: Result, data: Forecasts, advice: str, equal_mass: bool
) -> tuple[str, bool]:
    """The best method, and whether it helps. `advice` is given if it does."""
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
    else:
        message = "On this many items it is not shown to improve the confidence."
        advice = ""
    brief = f"helps ({best})" if advice else "no gain shown"
    finding = Finding(
        name="recalibration",
        title="Recalibration",
        message=message,
        metric=None,
        status=None,
        advice=advice,
        brief=brief,
    )
    result.findings.append(finding)
    rows = [(name, *(shown(score, "score") for score in row)) for name, row in scored.items()]
    header = ("Confidence", "ECE", "Brier score", "Log loss")
    result.tables.append(
        Grid("Recalibration: fitted on half of the items, scored on the rest", header, rows)
    )
    return best, bool(advice)
