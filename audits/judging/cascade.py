"""How far the cheap model's settled verdicts stood up to the stronger model's."""

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Metric, Result, Status
from voirdire.audits.judging.survey import Docket
from voirdire.judge.vetting import checks_needed
from voirdire.stats.estimate import mean
from voirdire.wording import counted

_NEARLY_ALL = 0.8
_WASTE = "The first model saves nothing here. Make the stronger one the `--model`."


def waste_of(result: Result, docket: Docket) -> str:
    """A headline, if nearly every case went to the stronger model as well."""
    rate = result.metrics["escalation_rate"].estimate
    if not docket.survey.rules.panel or (rate.low or 0) < _NEARLY_ALL:
        return ""
    return f"{number(rate.value or 0)} of the cases were escalated. {_WASTE}"


def add_cheap_model(result: Result, docket: Docket) -> None:
    target = docket.survey.vetted_to
    settled = [case for case in docket.cases if case.deliberation.alone is not None]
    if target is None or not settled:
        return
    found = [docket.survey.agreed(case) for case in settled if case.verdict.checked]
    agreed = mean([one for one in found if one is not None])
    result.metrics["cheap_agreement"] = Metric("Settled verdicts that a check confirmed", agreed)
    result.facts |= {"settled_alone": len(settled), "checked": len(found)}
    checked = f"{len(found):,} of them, drawn at random,"
    if len(found) == len(settled):
        checked = "all of them"
    message = (
        f"The first model settled {counted(len(settled), 'case')} by itself, and {checked} were "
        f"escalated as a check. The two agreed on {shown(agreed)}; the target is {number(target)}."
    )
    advice = ""
    status: Status | None = None
    if len(found) < checks_needed(found, len(settled), target):
        status = "inconclusive"
        advice = "More checks are due, so the unchecked verdicts may be wrong. Resume the run."
    elif agreed.value is not None and agreed.value < target:
        message += " So all were escalated, and the verdicts are the stronger model's."
        advice = _WASTE
    elif len(found) < len(settled):
        message += " A few random checks cannot show errors on a rare class, such as bad answers."
    finding = Finding(
        name="cheap_model",
        title="Checks on the first model",
        message=message,
        metric="cheap_agreement",
        status=status,
        advice=advice,
    )
    result.findings.append(finding)
