"""A night's decisions, flipped items and changes of model, in words."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.catalog import find_audit
from voirdire.audits.nightly.gate import SAME, Watch
from voirdire.audits.nightly.night import RATES, Night
from voirdire.audits.result import Counts, Example, Finding, Metric, Result, Status, Table, Unit
from voirdire.audits.survey import question_text
from voirdire.audits.wording import counted, number, quoted, shown
from voirdire.judge.store import RunFolder
from voirdire.stats.estimate import Estimate, undefined
from voirdire.stats.paired import Scores, difference, gradient, level

STOPPED_EARLY = "the night stopped once it could decide, so this leans toward that decision"
_STATUS: dict[str | None, Status] = {"pass": "pass", "regression": "fail", None: "inconclusive"}
_MOST_FLIPS = 4


def described(result: Result, name: str) -> tuple[str, Unit]:
    """A watched metric's label and unit."""
    metric = name.partition(".")[2]
    if metric in result.scores:
        return result.describe(metric)
    if metric in result.metrics and metric not in RATES:
        return result.metrics[metric].label, result.metrics[metric].unit
    return {**RATES, SAME: "Verdicts as in the baseline"}[metric], "share"


def size(value: float, unit: Unit) -> str:
    return f"{value:.2f}" if unit == "score" else f"{100 * value:g} points"


def _paired(watch: Watch) -> tuple[Scores, list[Scores]] | None:
    ids = (
        [name for name in watch.tonight.ids if name in watch.baseline.column]
        if watch.tonight
        else []
    )
    if not (watch.tonight and ids):
        return None
    return watch.tonight.on(ids), [run.on(ids) for run in watch.baseline.runs]


def change(watch: Watch) -> Estimate:
    paired = _paired(watch)
    return difference([paired[0]], paired[1]) if paired else undefined("it was not measured alike")


def audit_result(night: Night, audit: str) -> Result:
    survey = find_audit(audit).survey.name
    test, found = night.tests[survey], night.results[audit]
    early = test.asked < test.sizes[-1]
    result = Result(
        found.title, "Is it worse than the baseline?", found.counts, dict(found.metrics)
    )
    result.facts = found.facts | {"stopped_early": early}
    result.notes = [note for note in found.notes if not note.startswith("A random ")]
    watched = [w for w in test.watched if w.name.partition(".")[0] == audit]
    rows = []
    for watch in watched:
        (label, unit), metric, moved = (
            described(found, watch.name),
            watch.name.partition(".")[2],
            change(watch),
        )
        step: Unit = "score" if unit == "score" else "points"
        if metric in RATES and watch.tonight:
            result.metrics[metric] = Metric(label, level([watch.tonight]))
        result.metrics[f"{metric}_change"] = Metric("Change from the baseline", moved, step)
        result.findings.append(_finding(watch, label, unit, shown(moved, step), stopped=early))
        before = shown(level(watch.baseline.runs), unit)
        rows.append(
            (
                label,
                before,
                shown(moved, step),
                size(watch.margin, unit),
                watch.decision or "inconclusive",
            )
        )
    header = ("Metric", "Baseline", "Change tonight", "Margin", "Result")
    result.tables = [Table("What changed", header, rows)]
    result.facts["margins"] = {w.name.partition(".")[2]: w.margin for w in watched}
    if early:
        result.notes.append(
            f"Stopped after {test.asked:,} of {test.sizes[-1]:,} items. The decisions allow for "
            "that. The estimates and intervals do not, and lean toward the decision."
        )
        for key, one in result.metrics.items():
            marked = replace(one.estimate, reason=one.estimate.reason or STOPPED_EARLY)
            result.metrics[key] = replace(one, estimate=marked)
    if worst := max(watched, key=lambda watch: watch.decision == "regression", default=None):
        result.examples = list(_flips(night, survey, worst))
    return result


def _finding(watch: Watch, label: str, unit: Unit, moved: str, *, stopped: bool) -> Finding:
    margin, advice = size(watch.margin, unit), ""
    if watch.decision == "regression":
        message = f"It is worse than the baseline: it changed by {moved}."
        advice = "Read the flipped items. If the change is expected, run `--accept`."
    elif watch.decision == "pass":
        message = f"It changed by {moved}. A one-sided test rules out a worsening by {margin}."
    elif watch.tonight is None or math.isnan(watch.tonight.value):
        message = "Tonight's replies do not give it on the baseline's terms."
    else:
        message = f"It changed by {moved}. A worsening by {margin} is neither shown nor ruled out."
        if not stopped and watch.detectable > watch.margin:
            advice = (
                f"These items detect {size(watch.detectable, unit)}. Use more, or widen `--margin`."
            )
    metric = watch.name.partition(".")[2]
    return Finding(metric, label, message, f"{metric}_change", _STATUS[watch.decision], advice)


def _flips(night: Night, survey: str, watch: Watch) -> Iterator[Example]:
    """The items that moved the metric most for the worse, with a reply from each side."""
    if not (paired := _paired(watch)):
        return
    now, before = paired
    slope = gradient(now.statistic, np.sum([run.sums for run in (now, *before)], axis=(0, 2)))
    worse = slope @ (now.sums - np.mean([run.sums for run in before], axis=0))
    worse = -worse if now.higher_is_better else worse
    items = {item.id: item for item in night.reference.items[survey]}
    for index in np.argsort(-worse, kind="stable")[: min(_MOST_FLIPS, int((worse > 1e-12).sum()))]:
        item = items[now.ids[index]]
        texts = [("Item", item.id), ("Question", question_text(item))]
        shown_too = ("answer_a", "answer_b", "candidate")
        texts += [
            (k.replace("_", " ").capitalize(), item.fields[k])
            for k in shown_too
            if k in item.fields
        ]
        texts += [("Right answer", item.gold)] if item.gold else []
        tonight = night.folder.records[survey][item.id]
        stored = [folder.records[survey][item.id] for folder in night.reference.folders[::-1]]
        differing = (
            (key, old.reply.text, new.reply.text)
            for records in stored
            for key, new in sorted(tonight.items())
            if (old := records.get(key))
            and old.reply
            and new.reply
            and old.reply.text != new.reply.text
        )
        if pair := next(differing, None):
            call = f"{pair[0].condition} {pair[0].repeat + 1}"
            texts += [(f"The baseline ({call})", pair[1]), (f"Tonight ({call})", pair[2])]
            yield Example("An item that got worse", texts)


def model_result(night: Night) -> Result:
    """What the endpoint says of itself, and what it can do. A change is news, not a regression."""
    result = Result("The endpoint", "Is it still the same model?", Counts(0, 0))
    for name, title in (("served_models", "Model id"), ("fingerprints", "Fingerprint")):
        before = sorted(
            {v for manifest in night.reference.manifests for v in getattr(manifest, name)}
        )
        now = getattr(night.manifest, name)
        result.facts[name] = {"baseline": before, "tonight": now}
        if new := [value for value in now if value not in before]:
            was, has = (", ".join(map(quoted, side[:3])) or "none" for side in (before, new))
            message = f"The baseline had {was}, and tonight has {has}."
            result.findings.append(Finding(name, f"{title} changed", message, brief=has))
    lost = sorted(_adaptations(night.folder) - _adaptations(night.reference.folders[-1]))
    had, has_now = _logprobs(night.reference.folders[-1]), _logprobs(night.folder)
    if had is not None and has_now is not None and has_now < had / 2:
        lost.append(
            f"Logprobs came with {number(has_now)} of the replies that asked for them, "
            f"against {number(had)}."
        )
    result.facts["lost_capabilities"] = lost
    if lost:
        result.findings.append(
            Finding(
                "capability", "Capability lost", " ".join(lost), brief=counted(len(lost), "change")
            )
        )
    if not result.findings:
        message = "The model id, the fingerprint and the capabilities are as in the baseline."
        result.findings.append(Finding("endpoint", "Endpoint", message, brief="unchanged"))
    return result


def _adaptations(folder: RunFolder) -> set[str]:
    notes = {note for r in folder.all_records() if r.reply for note in r.reply.adaptations}
    # How samples are bundled into requests changes no reply.
    return {note for note in notes if "`n`" not in note}


def _logprobs(folder: RunFolder) -> float | None:
    asked = (r.reply for r in folder.all_records() if r.request.decoding.top_logprobs is not None)
    given = [bool(reply.tokens) for reply in asked if reply]
    return sum(given) / len(given) if given else None
