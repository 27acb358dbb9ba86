"""A stored baseline, and the scores of any run on its terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import survey_of
from voirdire.client.store import RunFolder
from voirdire.reading.reasoning import why_unread
from voirdire.stats.paired import Scores, shares
from voirdire.types import Item, Records
from voirdire.workflows.nightly.gate import Named, Watch
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.nightly.watches import RATES, SAME, watches
from voirdire.workflows.run.conclude import analysis_settings, analyze_survey
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.manifest import Manifest, load_manifest
from voirdire.workflows.run.subjects import subject_of
from voirdire.workflows.run.subsets import class_subsets, own_subsets, subsets_of

# By audit and item, the verdicts of the baseline's first run. They stand in for missing labels.
Anchors = dict[str, dict[str, float]]


@dataclass
class Reference:
    """A stored baseline. It is read anew each night, by the same parsers as the night itself."""

    folders: Sequence[RunFolder]

    def __post_init__(self) -> None:
        for folder in self.folders:
            folder.records.clear()
            folder.read_records()
        self.anchors: Anchors = {}
        self.manifests = [load_manifest(folder) for folder in self.folders]

    @cached_property
    def items(self) -> dict[str, list[Item]]:
        # The last run faced only what the first came to face.
        return self.folders[-1].read_items()

    @cached_property
    def rare(self) -> dict[str, list[Item]]:
        """By survey, the items of its rare classes, if it has any."""
        found = {}
        for name, items in self.items.items():
            if ids := {
                key for one in class_subsets(items, Analysis()) if one.rare for key in one.ids
            }:
                found[name] = [item for item in items if item.id in ids]
        return found

    def experiment(
        self, settings: NightlySettings, draw: int, items: dict[str, list[Item]]
    ) -> Experiment:
        """With the baseline's own prompts and fallbacks, whatever today's built-in ones are."""
        old, records, subject = self.manifests[-1], self.folders[-1].records, subject_of(settings)
        parts = {name: part for name, part in old.parts.items() if name in items}
        manifest = Manifest(
            audits=[audit for audit in old.audits if survey_of(audit) in parts],
            model=subject.named,
            price=subject.price,
            helpers=subject.described(settings, subject.helpers),
            options={},
            parts=parts,
        )
        surveys = {name: part.survey.adapted(records[name]) for name, part in parts.items()}
        whole = Experiment(settings, subject, manifest, self.items, subject.helpers)
        return whole.facing(surveys, items).drawn(draw)

    def watch(
        self, manifest: Manifest, margins: Mapping[str, float], budget: float, *, split: bool = True
    ) -> list[Watch]:
        """`manifest` is tonight's: its settings for reading replies apply to the baseline too."""
        self.anchors = {}
        runs = []
        results: dict[str, Result] = {}
        for folder in self.folders:
            results, scores = self.read(folder, manifest)
            runs.append(scores)
            self.anchors = _verdicts(results) | self.anchors
        analysis = analysis_settings(manifest)
        subsets = {name: subsets_of(items, analysis) for name, items in self.items.items()}
        by_audit = {audit: subsets[survey_of(audit)] for audit in manifest.audits if split}
        for audit in by_audit.keys() & results.keys():
            by_audit[audit] = [*by_audit[audit], *own_subsets(results[audit])]
        return watches(runs, margins, budget, by_audit)

    def read(self, folder: RunFolder, tonight: Manifest) -> tuple[dict[str, Result], Named]:
        """Whatever a run has answered, whose records are loaded, as tonight's replies are read."""
        manifest = load_manifest(folder).model_copy(update={"options": tonight.options})
        results: dict[str, Result] = {}
        scores: dict[str, Scores] = {}
        for name, planned in folder.read_items().items():
            records = folder.records[name]
            if items := answered(manifest, name, planned, records):
                found = scores_of(manifest, name, items, records, self.anchors)
                results |= found[0]
                scores |= found[1]
        return results, scores


def scores_of(
    manifest: Manifest, name: str, items: Sequence[Item], records: Records, anchors: Anchors
) -> tuple[dict[str, Result], dict[str, Scores]]:
    """The results of one survey's audits, and their metrics by `audit.metric`."""
    records = {item.id: records[item.id] for item in items}
    results = analyze_survey(manifest, name, items, records)
    found = {
        f"{audit}.{metric}": scores
        for audit, result in results.items()
        for metric, scores in (result.watched or result.scores).items()
    }
    for watch, verdicts in _verdicts(results).items():
        if verdicts and watch in anchors:
            ids = [key for key in verdicts if key in anchors[watch]]
            found[watch] = shares(ids, [1 - abs(verdicts[k] - anchors[watch][k]) for k in ids])
    rates = _rates(manifest.parts[name].survey.adapted(records), manifest, items, records)
    return results, found | {f"{next(iter(results))}.{k}": scores for k, scores in rates.items()}


def _verdicts(results: Mapping[str, Result]) -> Anchors:
    """By the name of their watch. Each criterion has its own."""
    found = {}
    for audit, result in results.items():
        found[f"{audit}.{SAME}"] = result.verdicts
        found |= {f"{audit}.{SAME}.{key}": part.verdicts for key, part in result.criteria.items()}
    return found


def _rates(survey: Survey, manifest: Manifest, items: Sequence[Item], records: Records) -> Named:
    """Of the first requests alone, since how many follow-ups there are depends on the replies."""
    analysis, rows = analysis_settings(manifest), []
    for item in items:
        known = records.get(item.id, {})
        replies = [r for q in survey.plan(item, {}) if (r := known.get(q.key)) and r.reply]
        causes = [why_unread(r) for r in replies if not survey.readable(item, r, analysis)]
        rows.append((causes.count("refused"), len(causes) - causes.count("refused"), len(replies)))
    *totals, counts = np.array(rows, float).T
    ids = [item.id for item in items]
    return {
        k: shares(ids, t, counts, higher_is_better=False)
        for k, t in zip(RATES, totals, strict=True)
    }


def answered(manifest: Manifest, name: str, items: Sequence[Item], records: Records) -> list[Item]:
    """The items for which every call was made."""
    survey = manifest.parts[name].survey.adapted(records)
    return [
        item
        for item in items
        if (known := records.get(item.id)) and all(r.key in known for r in survey.plan(item, known))
    ]


def failed_share(records: Records, items: Sequence[Item]) -> float:
    calls = [record for item in items for record in records.get(item.id, {}).values()]
    return sum(record.reply is None for record in calls) / max(len(calls), 1)
