"""How far the cheap model's settled verdicts stood up to the stronger model's."""

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Metric, Result, Status
from voirdire.audits.judging.survey import Docket
from voirdire.judge.vetting import checks_needed
from voirdire.stats.estimate import mean
from voirdire.wording import counted


def add_cheap_model(result: Result, docket: Docket) -> None:
    target = docket.survey.vetted_to
    settled = [case for case in docket.cases if case.deliberation.alone is not None]
    if target is None or not settled:
        return
    found = [docket.survey.agreed(case) for case in settled if case.verdict.checked]
    agreed = mean([one for one in found if one is not None])
    result.metrics["cheap_agreement"] = Metric("Settled verdicts that a check confirmed", agreed)
    result.facts |= {"settled_alone": len(settled), "checked": len(found)}
    message = (
        f"The first model settled {counted(len(settled), 'case')} by itself, and {len(found):,} "
        f"of them, drawn at random, were escalated as a check. The two agreed on {shown(agreed)}; "
        f"the target is {number(target)}."
    )
    advice = ""
    status: Status | None = None
    if len(found) < checks_needed(found, len(settled), target):
        status = "inconclusive"
        advice = "More checks are due, so the unchecked verdicts may be wrong. Resume the run."
    elif agreed.value is not None and agreed.value < target:
        message += " So all were escalated, and the verdicts are the stronger model's."
        advice = "The first model saves nothing here. Make the stronger one the `--model`."
    finding = Finding(
        name="cheap_model",
        title="Checks on the first model",
        message=message,
        metric="cheap_agreement",
        status=status,
        advice=advice,
    )
    result.findings.append(finding)
