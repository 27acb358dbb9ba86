"""Analyzing a run folder, and the verdict over all its audits."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from voirdire.audits.base.criteria import read_each
from voirdire.audits.base.result import WORST_FIRST, Finding, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.catalog import AUDITS, find_audit, survey_of
from voirdire.audits.marking.grader import grader_notes
from voirdire.client.prices import CostRange, cost_range, total_cost
from voirdire.client.store import RunFolder
from voirdire.data.itemised import Itemised
from voirdire.data.skipping import SKIPPED_FILE, without_quotations
from voirdire.judge.tools import TOOL
from voirdire.stats.looks import widened
from voirdire.types import SUBJECT, Adaptation, Item, Records, adaptation_notes
from voirdire.wording import counted, enumerated, quoted, within_sentence
from voirdire.workflows.run.at_level import account_for_level
from voirdire.workflows.run.columns import asked_columns
from voirdire.workflows.run.looks import account_for_cut, account_for_stopping
from voirdire.workflows.run.manifest import Manifest
from voirdire.workflows.run.settings import Reanalysis
from voirdire.workflows.run.sheets import add_labelling

# The result of a comparison that says whether a later arm is worse than the first.
GATE = "gate"
NO_PROBLEM = "No problem found"


@dataclass(frozen=True)
class Outcome:
    folder: Path
    manifest: Manifest
    results: dict[str, Result]
    calls: int = 0
    cost: float | None = None
    notes: list[str] = field(default_factory=list)
    # By survey.
    items: Mapping[str, Sequence[Item]] = field(default_factory=dict)
    # How the calls to the model differed from what was asked.
    adaptations: Collection[Adaptation] = ()
    # For an outcome of several runs: its own title, verdict, values and account of its method.
    subject: str = ""
    headline: tuple[str, str] | None = None
    facts: dict[str, object] = field(default_factory=dict)
    methods: str = ""
    cost_range: CostRange | None = None
    # The commonest cause of a failed call, as a sentence.
    why_failed: str = ""
    # The items that `results.csv` lists, with the user's own columns.
    columns: Itemised = field(default_factory=Itemised)

    @property
    def analysis(self) -> Analysis:
        return analysis_settings(self.manifest)

    @property
    def checks(self) -> list[Finding]:
        # Audits that share items share their finding about those items.
        return list(dict.fromkeys(c for result in self.results.values() for c in result.checks))

    @property
    def verdict(self) -> tuple[str, str]:
        """A headline, and the sentence behind it."""
        if self.headline:
            return self.headline
        failed, open_, passed = (
            _titles(check for check in self.checks if check.status == status)
            for status in WORST_FIRST
        )
        untested = _titles(f for r in self.results.values() for f in r.findings if f.untested)
        parts = {"Failed": failed, "Inconclusive": open_, "Passed": passed, "Not tested": untested}
        detail = " ".join(
            f"{name}: {'; '.join(titles)}." for name, titles in parts.items() if titles
        )
        if own := next((r.headline for r in self.results.values() if r.headline), None):
            headline = own
        elif failed:
            headline = f"{counted(len(failed), 'problem')} found."
        elif not self.checks:
            headline = "Measurements only: no check applies."
        elif open_:
            headline = "No problem was proved, but this run cannot clear the model."
        elif untested:
            headline = f"{NO_PROBLEM}, but this run did not test {enumerated(untested, 'or')}."
        else:
            headline = f"{NO_PROBLEM}."
        return ("Incomplete run. " if self.manifest.stopped else "") + headline, detail


def _titles(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(within_sentence(f.title) for f in findings))


def analysis_settings(manifest: Manifest) -> Analysis:
    given = {k: v for k, v in manifest.options.items() if k in Reanalysis.model_fields}
    return Reanalysis.model_validate({"price": manifest.price} | given)


def analyze_survey(
    manifest: Manifest, name: str, items: Sequence[Item], records: Records
) -> dict[str, Result]:
    """The results of the audits that read one survey."""
    audits = {a: find_audit(a) for a in manifest.audits if survey_of(a) == name}
    part = manifest.parts[name]
    analysis = analysis_settings(manifest)
    survey = part.survey.adapted(records)
    with widened(survey.looks()):
        evidence = read_each(survey, survey.asked(items), records, analysis)
        results = {audit: entry.analyze(evidence, analysis) for audit, entry in audits.items()}
    account_for_stopping(results, survey)
    account_for_level(results, part)
    adaptations = adaptation_notes(r.reply for some in records.values() for r in some.values())
    for result in results.values():
        add_labelling(result, items, manifest)
        result.notes += part.notes + adaptations + grader_notes(records)
    return finished(results, manifest)


def finished(results: dict[str, Result], manifest: Manifest) -> dict[str, Result]:
    """Text is left out here, once, so that no renderer can forget to."""
    hide = analysis_settings(manifest).hide_text
    for result in results.values():
        for content in result.files.values():
            if isinstance(content, dict):  # What is stored for reuse holds for one model.
                content["model"] = manifest.model and manifest.model.name
        # Audits that share replies need not both show the unusable ones.
        unusable = result.counts.examples if result is next(iter(results.values())) else ()
        result.examples = [] if hide else [*result.examples, *unusable]
        result.counts = replace(result.counts, examples=())
    return results


def shown_notes(manifest: Manifest) -> list[str]:
    """They may name the user's files and columns."""
    if analysis_settings(manifest).hide_text:
        return [without_quotations(note, keep=AUDITS) for note in manifest.notes]
    return list(manifest.notes)


def conclude(
    folder: RunFolder,
    manifest: Manifest,
    items: Mapping[str, Sequence[Item]],
    ready: Iterable[tuple[str, Result]] = (),
) -> Outcome:
    """`ready` holds the results that were analyzed as their surveys ended."""
    results = dict(ready)
    done = {survey_of(audit) for audit in results}
    for name in manifest.parts.keys() - done:
        results |= analyze_survey(manifest, name, items[name], folder.records[name])
    for name, part in manifest.parts.items() if manifest.stopped else ():
        own = [result for audit, result in results.items() if survey_of(audit) == name]
        stored = folder.records[name]
        account_for_cut(own, part.survey.adapted(stored), items[name], stored)
    records = [record for record in folder.all_records() if record.request.helper != TOOL]
    notes = shown_notes(manifest)
    if manifest.skipped_rows and not analysis_settings(manifest).hide_text:
        results[manifest.audits[0]].files[SKIPPED_FILE] = manifest.skipped_rows
    if len(manifest.served_models) > 1:
        notes.append("More than one model answered during this run; the appendix lists them.")
    why_failed = ""
    causes = Counter(record.failure.message for record in records if record.failure)
    # A server's message may repeat the prompt.
    if causes and not (manifest.stopped or analysis_settings(manifest).hide_text):
        why_failed = f"Why calls failed most often: {quoted(causes.most_common(1)[0][0], 300)}"
    ordered = {name: results[name] for name in manifest.audits}
    prices = {**manifest.prices, SUBJECT: analysis_settings(manifest).price}
    replies = (r.reply for r in records if r.reply and r.request.helper == SUBJECT)
    adaptations = {one for reply in replies for one in reply.adaptations}
    asked = {name: part.survey.asked(items[name]) for name, part in manifest.parts.items()}
    faced = {
        name: part.survey.settled(asked[name], folder.records[name])[1]
        for name, part in manifest.parts.items()
    }
    return Outcome(
        folder=folder.path,
        manifest=manifest,
        results=ordered,
        calls=len(records),
        cost=total_cost(prices, records),
        cost_range=cost_range(prices, records, manifest.unrecorded),
        why_failed=why_failed,
        notes=[*notes, why_failed] if why_failed else notes,
        items=faced,
        adaptations=adaptations,
        columns=asked_columns(folder, asked, folder),
    )
