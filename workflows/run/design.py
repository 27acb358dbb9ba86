"""From settings to the exact questions to ask. All bad input is found here, before any call."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.groups import groups_of, split_by
from voirdire.audits.base.settings import Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.catalog import find_audit
from voirdire.audits.judging.survey import JudgeSurvey
from voirdire.audits.marking.grader import GRADER
from voirdire.data import skipping
from voirdire.data.itemised import of_table
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate
from voirdire.data.unused import unused_notes
from voirdire.reading.verdicts import compile_pattern
from voirdire.types import Target
from voirdire.workflows.run.choosing import choose_audits, columns_used, table_of, templates_of
from voirdire.workflows.run.earlier import Earlier
from voirdire.workflows.run.experiment import Experiment, hash_items
from voirdire.workflows.run.levelling import Pilot
from voirdire.workflows.run.looks import at_first_look
from voirdire.workflows.run.manifest import Level, Manifest, Part, shareable_options
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.subjects import Subject, import_name, subject_of


def design(
    names: Sequence[str],
    settings: RunSettings,
    usual: Collection[str] = (),
    counts: Mapping[str, int] | None = None,
    *,
    fixed: bool = False,
) -> Experiment:
    """With no names: those of the `usual` or the default audits that the data supports.

    `counts` replaces the size of some surveys' starter suites for a hosted model. A `fixed`
    run does not stop early of itself.
    """
    names = names or settings.audits
    for name in names:
        find_audit(name)
    if settings.verdict_pattern:
        compile_pattern(settings.verdict_pattern)
    table = table_of(settings)
    subject = subject_of(settings)
    earlier = Earlier.of(settings)
    usual = usual or earlier.audits
    # A file of labels with no ids of its own goes by the rows as they stand now.
    if table is not None and not settings.gold:
        earlier.renumber(table)
    designed = partial(_design, names, settings, subject, earlier, usual, counts, fixed)
    if table is not None:
        return skipping.from_sound_rows(table, partial(designed, found={}))[0]
    return replace(designed(None, {}), redesign=partial(designed, None))


def _design(
    names: Sequence[str],
    settings: RunSettings,
    subject: Subject,
    earlier: Earlier,
    usual: Collection[str],
    counts: Mapping[str, int] | None,
    fixed: bool,
    table: Table | None,
    found: Mapping[str, Level],
) -> Experiment:
    target = subject.named
    audits, notes = choose_audits(names, usual, table, settings, target)
    size = settings.size or default_size(subject.called)
    kinds = list(dict.fromkeys(find_audit(name).survey for name in audits))
    templates = templates_of(settings.template, kinds)
    items = {}
    parts = {}
    draws = {}
    spare = []
    helpers = dict(subject.helpers)
    used: set[str] = set()
    subsampled = False
    pilots: dict[str, Pilot] = {}
    unlevelled = {}
    for kind in kinds:
        if table is not None:
            table.mapping = {}
        count = (counts or {}).get(kind.name) if size == "full" and not settings.size else None
        template = UserTemplate(templates.get(kind), table)
        resumed = earlier.surveys.get(kind.name)
        stops = not (
            fixed or settings.limit or settings.size or (resumed and resumed.reach is None)
        )
        if stops:
            count = count or {"tiny": kind.on_a_cpu, "full": kind.largest}.get(size)
        setup = Setup(
            settings=settings,
            target=target,
            audits=audits,
            size=size,
            count=count or kind.sizes[size],
            table=table,
            template=template,
            resumed=resumed,
            drawn_before=earlier.draws.get(kind.name, Draws()),
            stops=stops,
            found={suite: level.levels for suite, level in found.items()},
        )
        survey, prepared = kind.prepare(setup)
        items[kind.name] = earlier.continued(kind.name, prepared, setup.sampled)
        draws[kind.name] = setup.draws
        spare += setup.spare
        survey = at_first_look(survey, items[kind.name], setup)
        if not found and (pilot := Pilot.of(survey, setup, len(items[kind.name]))):
            pilots.setdefault(setup.suite, pilot)
        if not found and setup.suite:
            unlevelled[kind.name] = setup.suite
        helpers |= setup.helpers
        subsampled |= setup.subsampled
        split_by(groups_of(items[kind.name], settings.group_by) or [])
        if table is not None:
            used |= columns_used(table, survey, settings)
            setup.notes += [skipping.remark(table)] if table.skipped else []
        parts[kind.name] = Part(
            survey=survey,
            source=table.name if table else None,
            columns=table.mapping if table else {},
            items=len(items[kind.name]),
            data_hash=hash_items(kind.name, items[kind.name]),
            notes=setup.notes,
            level=found.get(setup.suite),
        )
    # Surveys of one suite share its level.
    unlevelled = {name: suite for name, suite in unlevelled.items() if suite in pilots}
    for name in unlevelled:
        parts[name].awaits_pilot = True
    if table is not None:
        remark = [skipping.remark(table)] if table.skipped else []
        notes += [*remark, *skipping.reading_notes(table), *unused_notes(table, used)]
    options = shareable_options(settings) | {"model": import_name(settings.function) or target.name}
    if not subsampled:
        settings.refuse("subsample", why="repeats, probes and noise floors are off")
    if GRADER not in helpers and settings.grader != "none":
        settings.refuse("grader", why="no gold answer is free text")
        options.pop("grader", None)
    at_size = all(part.survey.reach is None for part in parts.values())
    if at_size and target.route == "embedded" and (table is None or settings.model is None):
        options["size"] = size  # It came from this machine, and a rerun elsewhere needs it.
    manifest = Manifest(
        command="judge" if audits == [JudgeSurvey.name] else "audit",
        audits=audits,
        model=target,
        price=subject.price,
        helpers=subject.described(settings, helpers),
        options=options,
        parts=parts,
        notes=notes,
        skipped_rows=skipping.as_records(table.skipped) if table and not settings.hide_text else [],
    )
    ids = {item.id for some in (*items.values(), spare) for item in some}
    columns = of_table(table).among(ids) if table else None
    return Experiment(
        settings=settings,
        subject=subject,
        manifest=manifest,
        items=items,
        helpers=helpers,
        columns=columns,
        draws=draws,
        pilots=pilots,
        unlevelled=unlevelled,
    )


def default_size(target: Target) -> Size:
    if target.route != "embedded":
        return "full"
    by_device: dict[str, Size] = {"cpu": "tiny", "mps": "small", "cuda": "medium"}
    return by_device[target.engine["device"]]
