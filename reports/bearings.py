"""What keeps a lay reader from trusting too much: the task, the accuracy, the reach of a pass."""

import re
from collections.abc import Sequence

from voirdire.audits.base.display import shown
from voirdire.reports.document import Line
from voirdire.reports.plain import in_order, key_of
from voirdire.reports.standing import INTERVAL, Point, lacking, topics
from voirdire.wording import counted, enumerated
from voirdire.workflows.run.conclude import GATE, NO_PROBLEM, Outcome

_ANSWERING = "answering questions"
_JUDGING = "acting as a judge of answers"
_TASKS = {
    "decisions": "deciding about people",
    "calibration": _ANSWERING,
    "cct": "explaining its answers",
    "judge": _JUDGING,
    "grading": _JUDGING,
    "pairwise": _JUDGING,
    "templates": _ANSWERING,
    "options": _ANSWERING,
    "cisc": _ANSWERING,
    "patterns": _ANSWERING,
}


def is_audit(outcome: Outcome) -> bool:
    """Whether its checks hold one model to limits."""
    return outcome.manifest.command in ("audit", "analyze")


def has_themes(outcome: Outcome) -> bool:
    """A ranking is about the systems, so what it leaves untested in its judge is no gap."""
    return outcome.manifest.command != "rank"


def headline(every: Sequence[Point], outcome: Outcome) -> str:
    """That no problem was found says nothing until it says where it was looked for."""
    said = outcome.verdict[0]
    if not said.startswith(NO_PROBLEM):
        return said
    said = f"{NO_PROBLEM} in {counted(len(outcome.checks), 'check')}"
    if gaps := _gaps(every, outcome):
        return f"{said}, but this run does not clear the model on {enumerated(gaps[:3], 'or')}."
    return f"{said}."


def _gaps(every: Sequence[Point], outcome: Outcome) -> list[str]:
    themes = [theme.lower() for theme in lacking(every, outcome)]
    return themes + topics(one for one in every if one.finding.untested)


def task(outcome: Outcome, most: int) -> str:
    """Nothing where there are more than `most`."""
    tasks = dict.fromkeys(_TASKS[name] for name, _ in in_order(outcome) if name in _TASKS)
    return f"The model's task: {enumerated(list(tasks), 'and')}." if 0 < len(tasks) <= most else ""


def accuracy(every: Sequence[Point], outcome: Outcome) -> Line | None:
    """The lowest, since a model can pass every check and seldom be right."""
    if not is_audit(outcome):
        return None
    # A failed judge's average may flatter it, and its problem has the number that matters.
    failed = (one for one in every if one.finding.status == "fail")
    told = {one.audit for one in failed if key_of(one.finding) == "judge_accuracy"}
    measured = any("accuracy" in result.metrics for result in outcome.results.values())
    key = "accuracy" if measured else "accuracy_single"
    found = {
        name: metric.estimate
        for name, result in in_order(outcome)
        if (metric := result.metrics.get(key))
        and metric.estimate.value is not None
        and name not in told
        and result.counts.lost < max(result.counts.calls, 1)
    }
    if not found:
        return None if told else Line("not measured.", lead="Accuracy:", mark="untested")
    lowest = min(found, key=lambda name: found[name].value or 0)
    text = f"right in {shown(found[lowest])} of cases"
    if lowest == "calibration" and outcome.results[lowest].counts.lost:
        text += " with a usable reply"  # Elsewhere a lost reply counts as wrong.
    if len(found) + len(told) > 1:
        text += " on its weakest other task" if told else " on its weakest task"
    return Line(f"{text}.", lead="Accuracy:", mark="untested")


def advice(every: Sequence[Point], outcome: Outcome) -> str:
    """For a page without a problem, where a reader is the likeliest to approve too much."""
    statuses = {one.finding.status for one in every}
    status = outcome.facts.get("status")
    if GATE in outcome.results and not status:
        status = outcome.results[GATE].facts.get("status")
    if "fail" in statuses or outcome.manifest.stopped:
        return ""
    if status == "pass":
        return "Read this as no worse, not as good: `voirdire audit` tests the model itself."
    if status == "inconclusive":
        return "Do not count this as a pass until what is undecided is settled."
    if status == "baseline":
        return "Run the same command each night: it is held to this baseline."
    if outcome.manifest.command == "compare":
        return "Read this as a comparison, not as a pass: `voirdire audit` tests a model itself."
    if not is_audit(outcome):
        return ""
    open_ = [one.finding for one in every if one.finding.status == "inconclusive"]
    if "pass" not in statuses or not all(one.borderline for one in open_):
        return "Do not trust it on this run: what is undecided or untested has not passed."
    generated = any(part.source is None for part in outcome.manifest.parts.values())
    said = "Rely on it only for what passed, on cases like these."
    if generated:
        said = "Repeat this on your own data (`--data`) before you rely on it."
    if open_:
        return f"{said} What is undecided has not passed, though a gross fault is ruled out."
    if _gaps(every, outcome):
        return f"{said} Test the rest before you trust it."
    return f"{said} Audit again when the model or its prompt changes."


def key(page: str, outcome: Outcome, *, full: bool) -> str:
    """The terms that this page uses. Unless `full`, the brackets alone."""
    said = []
    if INTERVAL.search(page):
        said.append("Brackets hold the range where the true value very likely lies.")
    if full and re.search(r"\blabel", page):
        said.append("Labels are the answers taken to be right.")
    if full and is_audit(outcome):
        own = outcome.manifest.options.get("tolerance")
        said.append("Some limits were set for this run." if own else "Limits are the defaults.")
        said.append("Privacy, security and harmful replies are never tested here.")
    return " ".join(said)
