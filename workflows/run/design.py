"""From settings to the exact questions to ask. All bad input is found here, before any call."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.groups import groups_of, split_by
from voirdire.audits.base.settings import Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey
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

# By starter suite.
Levels = Mapping[str, Level]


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
    # A file of labels with no ids of its own goes by the rows as they stand now.
    if table is not None and not settings.gold:
        earlier.renumber(table)
    brief = _Brief(
        names=names,
        usual=usual or earlier.audits,
        settings=settings,
        subject=subject,
        earlier=earlier,
        counts=counts or {},
        fixed=fixed,
    )
    if table is not None:
        return skipping.from_sound_rows(table, partial(_design, brief, found={}))[0]
    return replace(_design(brief, None, {}), redesign=partial(_design, brief, None))


@dataclass(frozen=True)
class _Brief:
    """What stays the same when a run is designed again, on fewer rows or at other levels."""

    names: Sequence[str]
    usual: Collection[str]
    settings: RunSettings
    subject: Subject
    earlier: Earlier
    counts: Mapping[str, int]
    fixed: bool

    @property
    def size(self) -> Size:
        return self.settings.size or default_size(self.subject.called)

    def setup(
        self, kind: type[Survey], audits: list[str], template: UserTemplate, found: Levels
    ) -> Setup:
        settings = self.settings
        size = self.size
        resumed = self.earlier.surveys.get(kind.name)
        sized = self.fixed or settings.limit or settings.size
        stops = not (sized or (resumed and resumed.reach is None))
        count = self.counts.get(kind.name) if size == "full" and not settings.size else None
        if stops:
            count = count or {"tiny": kind.on_a_cpu, "full": kind.largest}.get(size)
        return Setup(
            settings=settings,
            target=self.subject.named,
            audits=audits,
            size=size,
            count=count or kind.sizes[size],
            table=template.table,
            template=template,
            resumed=resumed,
            drawn_before=self.earlier.draws.get(kind.name, Draws()),
            stops=stops,
            found={suite: level.levels for suite, level in found.items()},
        )


def _design(brief: _Brief, table: Table | None, found: Levels) -> Experiment:
    settings = brief.settings
    subject = brief.subject
    audits, notes = choose_audits(brief.names, brief.usual, table, settings, subject.named)
    kinds = list(dict.fromkeys(find_audit(name).survey for name in audits))
    templates = templates_of(settings.template, kinds)
    setups = {}
    items = {}
    parts = {}
    helpers = dict(subject.helpers)
    used: set[str] = set()
    pilots: dict[str, Pilot] = {}
    for kind in kinds:
        name = kind.name
        if table is not None:
            table.mapping = {}
        template = UserTemplate(templates.get(kind), table)
        setup = setups[name] = brief.setup(kind, audits, template, found)
        survey, prepared = kind.prepare(setup)
        items[name] = brief.earlier.continued(name, prepared, setup.sampled)
        survey = at_first_look(survey, items[name], setup)
        if not found and (pilot := Pilot.of(survey, setup, len(items[name]), subject)):
            pilots.setdefault(setup.suite, pilot)
        helpers |= setup.helpers
        split_by(groups_of(items[name], settings.group_by) or [])
        if table is not None:
            used |= columns_used(table, survey, settings)
            setup.notes += [skipping.remark(table)] if table.skipped else []
        parts[name] = Part(
            survey=survey,
            source=table.name if table else None,
            columns=table.mapping if table else {},
            items=len(items[name]),
            data_hash=hash_items(name, items[name]),
            notes=setup.notes,
            level=found.get(setup.suite),
        )
    # Surveys of one suite share its level.
    unlevelled = {name: one.suite for name, one in setups.items() if one.suite in pilots}
    for name in unlevelled:
        parts[name].awaits_pilot = True
    if table is not None:
        remark = [skipping.remark(table)] if table.skipped else []
        notes += [*remark, *skipping.reading_notes(table), *unused_notes(table, used)]
    target = subject.named
    options = shareable_options(settings) | {"model": import_name(settings.function) or target.name}
    if not any(one.subsampled for one in setups.values()):
        settings.refuse("subsample", why="repeats, probes and noise floors are off")
    if GRADER not in helpers and settings.grader != "none":
        settings.refuse("grader", why="no gold answer is free text")
        options.pop("grader", None)
    at_size = all(part.survey.reach is None for part in parts.values())
    if at_size and target.route == "embedded" and (table is None or settings.model is None):
        options["size"] = brief.size  # It came from this machine, and a rerun elsewhere needs it.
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
    spare = (one.spare for one in setups.values())
    ids = {item.id for some in (*items.values(), *spare) for item in some}
    columns = of_table(table).among(ids) if table else None
    return Experiment(
        settings=settings,
        subject=subject,
        manifest=manifest,
        items=items,
        helpers=helpers,
        columns=columns,
        draws={name: one.draws for name, one in setups.items()},
        pilots=pilots,
        unlevelled=unlevelled,
    )


def default_size(target: Target) -> Size:
    if target.route != "embedded":
        return "full"
    by_device: dict[str, Size] = {"cpu": "tiny", "mps": "small", "cuda": "medium"}
    return by_device[target.engine["device"]]
