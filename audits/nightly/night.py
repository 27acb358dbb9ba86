"""One night against a baseline: what to ask next, and what the replies so far show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voirdire.audits.catalog import find_audit
from voirdire.audits.experiment import Experiment
from voirdire.audits.manifest import Manifest, load_manifest
from voirdire.audits.nightly.gate import SAME, Named, Sequential, Watch, watches
from voirdire.audits.outcome import analysis_settings, analyze_survey, stored_survey
from voirdire.audits.result import Result
from voirdire.audits.settings import Settings
from voirdire.audits.subjects import subject_of
from voirdire.audits.survey import Survey
from voirdire.judge.parsing.reasoning import why_unread
from voirdire.judge.store import RunFolder
from voirdire.judge.types import Item, Records, derive_seed
from voirdire.stats.gate import looks
from voirdire.stats.paired import Scores, shares

# Beyond this share of failed calls, over the baseline's, the night is an outage.
_MOST_FAILED = 0.02
# By audit and item, the verdicts of the baseline's first run. They stand in for missing labels.
Anchors = dict[str, dict[str, float]]
RATES = {"refused": "Replies that are refusals", "unparsed": "Replies unreadable or cut off"}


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

    def experiment(self, settings: Settings, draw: int) -> Experiment:
        """The baseline's own items, prompts and fallbacks, whatever today's built-in ones are."""
        old, records, subject = self.manifests[-1], self.folders[-1].records, subject_of(settings)
        manifest = Manifest(
            command="nightly",
            audits=old.audits,
            model=subject.named,
            price=subject.price,
            helpers=subject.described(subject.helpers),
            options={},
            parts=old.parts,
        )
        surveys = {name: stored_survey(old, name).adapted(records[name]) for name in old.parts}
        return Experiment(settings, subject, manifest, surveys, self.items, subject.helpers).drawn(
            draw
        )


def scores_of(
    manifest: Manifest, name: str, items: Sequence[Item], records: Records, anchors: Anchors
) -> tuple[dict[str, Result], dict[str, Scores]]:
    """The results of one survey's audits, and their metrics by `audit.metric`."""
    results = analyze_survey(manifest, name, items, records)
    found = {
        f"{a}.{k}": scores for a, result in results.items() for k, scores in result.scores.items()
    }
    for audit, result in results.items():
        if result.verdicts and audit in anchors:
            ids = [key for key in result.verdicts if key in anchors[audit]]
            same = [1 - abs(result.verdicts[key] - anchors[audit][key]) for key in ids]
            found[f"{audit}.{SAME}"] = shares(ids, same)
    rates = _rates(stored_survey(manifest, name).adapted(records), manifest, items, records)
    return results, found | {f"{next(iter(results))}.{k}": scores for k, scores in rates.items()}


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


def watch(
    reference: Reference, manifest: Manifest, margins: Mapping[str, float], budget: float
) -> dict[str, Watch]:
    """`manifest` is tonight's: its settings for reading replies apply to the baseline too."""
    runs: list[dict[str, Scores]] = []
    reference.anchors = {}
    for folder, stored in zip(reference.folders, reference.manifests, strict=True):
        read = stored.model_copy(update={"options": manifest.options})
        runs.append({})
        for name, items in folder.read_items().items():
            results, scores = scores_of(read, name, items, folder.records[name], reference.anchors)
            runs[-1] |= scores
            reference.anchors = {a: r.verdicts for a, r in results.items()} | reference.anchors
    return watches(runs, margins, budget)


@dataclass
class Night:
    reference: Reference
    manifest: Manifest
    folder: RunFolder
    watched: dict[str, Watch]
    # Under `--batch`, a look is a round that may take a day.
    few_looks: bool
    # By audit, on the items weighed so far.
    results: dict[str, Result] = field(default_factory=dict)

    @cached_property
    def tests(self) -> dict[str, Sequential]:
        def survey(watch: Watch) -> str:
            return find_audit(watch.name.partition(".")[0]).survey.name

        return {
            name: Sequential(
                [w for w in self.watched.values() if survey(w) == name],
                looks(len(items), few=self.few_looks),
            )
            for name, items in self.reference.items.items()
        }

    def test_of(self, audit: str) -> Sequential:
        return self.tests[find_audit(audit).survey.name]

    def order(self, name: str) -> list[Item]:
        """Drawn before the first call, and anew each night: files are often sorted."""
        draw = self.manifest.parts[name].survey["draw"]
        return sorted(
            self.reference.items[name], key=lambda item: derive_seed(draw, "order", item.id)
        )

    def pacing(self, name: str, _: Sequence[Item] = ()) -> Iterable[Sequence[Item]]:
        order = self.order(name)
        sizes = self.tests[name].portions(lambda size: self._score(name, order[:size]))
        return (order[:size] for size in sizes)

    def replay(self) -> None:
        """Weigh what is stored, as the night did."""
        for name in self.tests:
            list(self.pacing(name))

    def _score(self, name: str, items: Sequence[Item]) -> Named | None:
        records = self.folder.records[name]
        survey = stored_survey(self.manifest, name).adapted(records)
        if any(
            r.key not in records.get(i.id, {})
            for i in items
            for r in survey.plan(i, records.get(i.id, {}))
        ):
            return None
        usual = failed_share(self.reference.folders[-1].records[name], items)
        if failed_share(records, items) > usual + _MOST_FAILED:
            return None
        asked = {item.id: records[item.id] for item in items}
        results, scores = scores_of(self.manifest, name, items, asked, self.reference.anchors)
        self.results |= results
        return scores


def failed_share(records: Records, items: Sequence[Item]) -> float:
    calls = [record for item in items for record in records.get(item.id, {}).values()]
    return sum(record.reply is None for record in calls) / max(len(calls), 1)
