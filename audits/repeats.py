"""How far a judge's verdict changes when it is asked the same again: its noise floor."""

from voirdire.audits.result import Finding, Metric, Result
from voirdire.audits.wording import shown
from voirdire.stats.estimate import Floats, mean, undefined
from voirdire.stats.repeats import flip_rate, modal_share


def add_stability(result: Result, asks: Floats) -> None:
    """`asks` is [item, prompt, ask]."""
    none = undefined("no prompt was repeated")
    usual, flips = (
        mean(measure(asks)) if asks.size else none for measure in (modal_share, flip_rate)
    )
    result.metrics["repeat_stability"] = Metric("Repeats that give the usual verdict", usual)
    result.metrics["repeat_flips"] = Metric("Verdicts changed by asking again", flips)
    if usual.value is not None:
        message = (
            f"Asked the same again, the judge gives its usual verdict {shown(usual)} of the time, "
            f"and two asks differ in {shown(flips)} of cases."
        )
        result.findings.append(Finding("noise", "Stable on repeats", message, "repeat_stability"))
