"""The same analysis on outputs recorded elsewhere. The folder keeps a copy of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.criteria import ByCriterion
from voirdire.audits.base.result import Finding, Result
from voirdire.audits.catalog import AUDITS, find_audit
from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.data import skipping
from voirdire.data.files import Source as Source
from voirdire.data.gold_file import read_gold
from voirdire.data.itemised import of_table
from voirdire.data.logs.serving import prepared
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.wording import counted, quoted
from voirdire.workflows.run.conclude import Outcome, finished
from voirdire.workflows.run.later_labels import add_to_recorded, label_role, refuse_unread
from voirdire.workflows.run.manifest import IN_MEMORY, Manifest, Sitting, shareable_options
from voirdire.workflows.run.settings import AnalyzeSettings
from voirdire.workflows.run.sheets import add_labelling


def analyze_sources(
    name: str, sources: Sequence[Source], settings: AnalyzeSettings, folder: RunFolder
) -> Outcome:
    files = [str(source) if isinstance(source, Path) else IN_MEMORY for source in sources]
    manifest = Manifest(
        audits=[name],
        model=None,
        command="rank" if name == "rank" else "analyze",
        files=files,
        options=shareable_options(settings),
    )
    manifest.sittings = [Sitting(started=now(), ended=now())]
    find_audit(name)
    settings.refuse_idle(manifest.uses)
    outcome = _analyze(manifest, sources, settings, folder)
    if folder.label_files.is_dir() and not settings.gold:
        outcome.notes.append(
            "This is a new analysis, without the labels that `report --gold` gave the last. Their "
            "files are in the folder `labels`, to pass again."
        )
    return outcome


def analyze_again(folder: RunFolder, manifest: Manifest) -> Outcome:
    if not manifest.inputs:
        raise InputError(
            "An analysis under `--hide-text` keeps no copy of its data. Analyze the data again."
        )
    copies = {key: folder.path / copy for key, copy in manifest.inputs.items()}
    sources = [copy for key, copy in copies.items() if key.isdecimal()]
    options = manifest.options | {key: copy for key, copy in copies.items() if not key.isdecimal()}
    return _analyze(manifest, sources, AnalyzeSettings.model_validate(options), folder)


def _analyze(
    manifest: Manifest, sources: Sequence[Source], settings: AnalyzeSettings, folder: RunFolder
) -> Outcome:
    [name] = manifest.audits
    audit = find_audit(name)
    if audit.recorded is None:
        able = ", ".join(f"`{other}`" for other, entry in AUDITS.items() if entry.recorded)
        raise InputError(f"`analyze` reads recorded outputs for {able}, not for `{name}`.")
    if not sources:
        raise InputError("Name at least one file to analyze.")
    paths = [source.resolve() for source in sources if isinstance(source, Path)]
    if len(set(paths)) < len(paths):
        raise InputError("A file is named twice, so its rows would count double.")
    read = audit.recorded
    table = prepared(skipping.read_sources(sources, settings), name, settings)
    role = label_role(audit.survey.name)
    golds = [one.read(folder, role, settings) for one in manifest.label_files]
    if golds and settings.gold and role == "answer":
        golds.insert(0, read_gold(settings.gold, role, settings))
        settings = settings.model_copy(update={"gold": None})
    relabelled = add_to_recorded(table, audit.survey.name, golds)
    evidence, table = skipping.from_sound_rows(table, lambda rows: read(rows, settings))
    refuse_unread(table, relabelled)
    result = audit.analyze(evidence, settings)
    if table.log:
        _count_errors(result, table)
    notes = skipping.reading_notes(table)
    result.notes += map(skipping.without_quotations, notes) if settings.hide_text else notes
    if table.skipped:
        _report_skipped(result, table, hide_text=settings.hide_text)
    if not settings.hide_text:
        named = table.log.sources if table.log else {}
        columns = ", ".join(f"{k} = {quoted(named.get(v, v))}" for k, v in table.mapping.items())
        result.notes.append(f"Columns read: {columns}.")
    items = {audit.survey.name: getattr(evidence, "items", ())}
    parts = evidence.parts if isinstance(evidence, ByCriterion) else {}
    by_criterion = {criterion: part.items for criterion, part in parts.items()}
    add_labelling(result, items[audit.survey.name], manifest, by_criterion)
    results = finished({name: result}, manifest)
    return Outcome(folder.path, manifest, results, items=items, columns=of_table(table))


def _count_errors(result: Result, log: Table) -> None:
    """A call that the tool logged as an error failed: it is no reply that could not be read."""
    errors = sum(map(bool, log.columns.get("error", ())))
    counts = result.counts
    failed = min(errors, counts.unparsed)
    # Its example would be an empty text.
    examples = tuple(one for one in counts.examples if not failed or one.texts[0][1])
    unparsed = counts.unparsed - failed
    result.counts = replace(counts, unparsed=unparsed, failed=failed, examples=examples)


def _report_skipped(result: Result, table: Table, *, hide_text: bool) -> None:
    """A recorded row is often bad because the model went wrong, so many could hide a fault."""
    skipped = len(table.skipped)
    many = len(table) / (len(table) + skipped) < LEAST_COVERAGE
    finding = Finding(
        "skipped_rows",
        "Skipped rows",
        skipping.remark(table),
        status="inconclusive" if many else None,
        advice="So many could hide a fault. Mend them and analyze again." if many else "",
        brief=counted(skipped, "row"),
    )
    result.findings.append(finding)
    result.facts["skipped_rows"] = skipped
    if not hide_text:
        result.files[skipping.SKIPPED_FILE] = skipping.as_records(table.skipped)
