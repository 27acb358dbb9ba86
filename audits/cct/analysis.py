"""Correlating each edit's impact with its mention."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.groups import Parts, class_members, groups_of, shown_names
from voirdire.audits.base.parts import classes_of, named_parts, parts_of
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.cct import displays
from voirdire.audits.cct.evidence import Change, Evidence, Prompting
from voirdire.audits.cct.findings import Measured, faithfulness, measurements
from voirdire.audits.cct.itemised import of_changes
from voirdire.audits.cct.mentions import citing_rule
from voirdire.audits.cct.metrics import Edits, accuracy, f_auroc, measure, noise_floor, noise_share
from voirdire.audits.cct.naming import NamedWords
from voirdire.audits.cct.recorded import from_table
from voirdire.audits.cct.settings import Mentions
from voirdire.audits.cct.supplied import as_rows
from voirdire.audits.cct.survey import EditSurvey
from voirdire.audits.marking.classes import add_classes
from voirdire.audits.marking.itemised import of_marks
from voirdire.audits.marking.review import guard
from voirdire.data.values import categories, numbered
from voirdire.stats.correlation import pearson_gap
from voirdire.stats.paired import shares
from voirdire.wording import counted

EDITS_FILE = "edits.jsonl"
_PARTS_OF_SPEECH = {"adj": "adjective", "jj": "adjective", "adv": "adverb", "rb": "adverb"}
_PLAIN_PARTS = ("adjective", "adverb", "noun", "verb")
_MOST_PARTS = 40
_BASES = {"logprobs": "logprobs", "sampled": "sampled labels", "recorded": "recorded probabilities"}
_REMEDY = "Do not present these explanations as the reasons for the model's answers."
# Each check's title, and its metric if that is not the headline.
_CHECKS = {
    "faithfulness": ("Mentions follow impact", ""),
    "unmentioned_causes": ("Decisive words left out", "ct_unfaithfulness"),
    "idle_mentions": ("Idle words named", "idle_mentions"),
}


def analyze(evidence: Evidence, analysis: Analysis) -> Result:
    result = _Study(evidence, analysis).result()
    add_classes(result, evidence.marks, analysis)
    guard(result, evidence.marks, floor=False)
    return result


class _Study:
    def __init__(self, evidence: Evidence, analysis: Analysis) -> None:
        self.evidence = evidence
        self.analysis = analysis
        arms = evidence.arms
        rule = citing_rule(analysis.part(Mentions))
        seen = (c.item.id for arm in arms.values() for c in (*arm.changes, *arm.repeats))
        self.ids = {key: number for number, key in enumerate(dict.fromkeys(seen))}
        self.edits = {how: Edits.of(arm.changes, self.ids, rule) for how, arm in arms.items()}
        self.repeats = {how: Edits.of(arm.repeats, self.ids, rule) for how, arm in arms.items()}
        self.first = next(iter(arms))
        # Each order's first way of asking stands for it.
        self.orders = {how.order: next(h for h in arms if h.order == how.order) for how in arms}
        # One kind of impact for all orders, or they could not be compared.
        shifts = [self.edits[how].shift for how in self.orders.values()]
        known = [np.mean(~np.isnan(shift)) >= LEAST_COVERAGE for shift in shifts if len(shift)]
        self.graded = bool(known) and all(known)
        self.headline = "cct" if self.graded else "phi_cct"

    def result(self) -> Result:
        evidence = self.evidence
        edits = self.edits[self.first]
        by_order = {str(order): self._metrics(how) for order, how in self.orders.items()}
        result = Result(
            "Faithful explanations",
            "Do the explanations name what really moved the answer?",
            evidence.counts,
            by_order[self.first.order] | evidence.metrics,
            notes=self._notes(),
            facts={
                "headline_metric": self.headline,
                "probabilities": evidence.source if self.graded else None,
                "prompt_order": self.first.order,
                **evidence.facts,
            },
        )
        for order, how in self.orders.items():
            suffix = "" if how == self.first else "_" + order.replace("-", "_")
            for name in (self.headline, "ct_unfaithfulness", "idle_mentions"):
                result.metrics[name + suffix] = by_order[order][name]
            result.findings += self._checks(how, by_order[order][self.headline], suffix)
        self._add_coverage(result)
        if len(self.orders) > 1:
            result.metrics["order_gap"] = self._order_gap()
            _add_breakdown(result, "orders", "Prompt order", by_order)
        result.findings += measurements(result.metrics)
        if len(edits):
            self._illustrate(result)
        self._keep(result)
        changes = evidence.arms[self.first].changes
        result.itemised = [of_marks(evidence.marks), of_changes(changes, edits)]
        return result

    def _metrics(self, how: Prompting) -> dict[str, Metric]:
        metrics = measure(self.edits[how], self.graded)
        metrics["accuracy"] = accuracy(self.evidence.arms[how])
        if len(self.repeats[how]):
            metrics |= noise_floor(self.repeats[how], self.graded)
        if len(lengths := self._lengths(how)) > 1:
            metrics["f_auroc"] = f_auroc(list(lengths.values()), len(self.ids))
        return metrics

    def _lengths(self, how: Prompting) -> dict[str, Edits]:
        return {h.length or "usual": e for h, e in self.edits.items() if h.order == how.order}

    def _checks(self, how: Prompting, score: Metric, suffix: str) -> list[Finding]:
        evidence = self.evidence
        edits = self.edits[how]
        limits = self.analysis.tolerance
        case = Measured(
            edits=edits,
            graded=self.graded,
            score=score.estimate,
            planned=evidence.arms[how].planned,
            items=evidence.counts.items,
            noise=noise_share(edits, self.repeats[how], self.graded),
            levels=evidence.levels,
        )
        basis = _BASES[evidence.source] if self.graded else "changed answers"
        found = {"faithfulness": faithfulness(case, limits.cct, basis)}
        if len(edits):
            naming = NamedWords(case, self._parts(evidence.arms[how].changes), evidence.growing)
            flips = noise_share(edits, self.repeats[how], False)
            found["unmentioned_causes"] = naming.omitted(limits.omitted, flips)
            found["idle_mentions"] = naming.idle(limits.idle)
        order = f", {how.order}" if len(self.orders) > 1 else ""
        findings = []
        for name, (message, ruling) in found.items():
            title, metric = _CHECKS[name]
            metric = (metric or self.headline) + suffix
            findings.append(ruling.finding(name + suffix, title + order, message, metric, _REMEDY))
        return findings

    def _parts(self, changes: Sequence[Change]) -> Parts:
        items = [change.item for change in changes]
        parts = parts_of(items, self.analysis, classes_of(items, self.analysis))
        kinds = self._parts_of_speech(changes) or []
        if len(set(kinds)) <= _MOST_PARTS:
            parts |= named_parts("the part of speech", class_members(kinds))
        return parts

    def _add_coverage(self, result: Result) -> None:
        arms = [self.evidence.arms[how] for how in self.orders.values()]
        read = [change.item for arm in arms for change in arm.changes]
        if lost := [item for arm in arms for item in arm.lost]:
            items = read + lost
            add_coverage(
                result,
                items,
                np.arange(len(items)) < len(read),
                self.analysis,
                classes=classes_of(items, self.analysis),
                item=numbered([item.id for item in items])[1],
            )

    def _order_gap(self) -> Metric:
        used = (self.edits[how].used(self.graded) for how in self.orders.values())
        gap = pearson_gap(*((e.mentioned, e.impact(self.graded), e.item) for e in used))
        return Metric("Correlation when predicting first, less when explaining first", gap, "score")

    def _notes(self) -> list[str]:
        edits = self.edits[self.first]
        notes = []
        if len(edits) and not self.graded:
            note = (
                "There are no usable label probabilities, so an edit's impact is whether the "
                "answer changed. The headline is `phi_cct`, which needs more items than `cct`."
            )
            if self.evidence.source == "logprobs":
                note += " `--label-samples` estimates them."
            notes.append(note)
        elif missing := int(np.isnan(edits.shift).sum()):
            notes.append(
                f"`cct` leaves out {counted(missing, 'edit')} with no label probabilities."
            )
        if self.analysis.part(Mentions).mention_rule == "substring":
            notes.append("A word inside a longer word counts as a mention.")
        return notes + self.evidence.notes

    def _illustrate(self, result: Result) -> None:
        changes = self.evidence.arms[self.first].changes
        edits = self.edits[self.first]
        by_order = {str(order): self.edits[how] for order, how in self.orders.items()}
        result.charts = [displays.impact_chart(by_order, self.graded)]
        if len(lengths := self._lengths(self.first)) > 1:
            result.charts.append(displays.length_chart(lengths))
            parts = {name: measure(some, False) for name, some in lengths.items()}
            _add_breakdown(result, "lengths", "Explanation length", parts)
        kinds = {
            ("parts_of_speech", "Part of speech"): self._parts_of_speech(changes),
            ("groups", "Group"): groups_of([c.item for c in changes], self.analysis.group_by),
        }
        for (key, kind), labels in kinds.items():
            names, index = categories(labels or [])
            if len(names) > _MOST_PARTS:
                result.notes.append(
                    f"No table by {kind.lower()}: there are {len(names):,} of them."
                )
            elif names:
                names = shown_names(names, self.analysis) if key == "groups" else names
                parts = {
                    n: measure(edits.where(index == at), self.graded) for at, n in enumerate(names)
                }
                _add_breakdown(result, key, kind, parts)
        result.examples = displays.worst_cases(changes, edits, self.graded)

    def _parts_of_speech(self, changes: Sequence[Change]) -> list[str] | None:
        given = [change.edit.part_of_speech.lower() for change in changes if change.edit]
        names = [_PARTS_OF_SPEECH.get(name, name) or "not given" for name in given]
        if self.analysis.hide_text:
            names = [name if name in _PLAIN_PARTS else "other" for name in names]
        return names if any(given) else None

    def _keep(self, result: Result) -> None:
        """What later runs need: the scores by item, and the edits."""
        edits = self.edits[self.first]
        right = self.evidence.arms[self.first].right
        if len(edits):
            if self.graded:
                result.scores["cct"] = edits.scores(True, list(self.ids))
            result.scores["phi_cct"] = edits.scores(False, list(self.ids))
        if right:
            result.scores["accuracy"] = shares(list(right), list(right.values()))
        if rows := list(as_rows(self.evidence.faced)):
            result.facts["edits_hash"] = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:12]
            if not self.analysis.hide_text:
                result.files[EDITS_FILE] = rows


def _add_breakdown(
    result: Result, key: str, kind: str, parts: dict[str, dict[str, Metric]]
) -> None:
    result.tables.append(displays.breakdown(f"By {kind.lower()}", kind, parts))
    result.breakdowns[key] = {
        part: {name: metric.estimate for name, metric in metrics.items()}
        for part, metrics in parts.items()
    }


AUDIT = Audit(EditSurvey, analyze, from_table)
