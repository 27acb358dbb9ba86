"""From settings to the exact questions to ask. All bad input is found here, before any call."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.groups import groups_of, split_by
from voirdire.audits.base.settings import Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import find_audit
from voirdire.audits.judging.survey import JudgeSurvey
from voirdire.audits.marking.grader import GRADER
from voirdire.client.callees import Callees, Collector
from voirdire.client.settings import Endpoint
from voirdire.client.store import RunFolder, item_lines
from voirdire.data import skipping
from voirdire.data.itemised import Itemised, of_table
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate
from voirdire.data.unused import unused_notes
from voirdire.judge.checking import Checking
from voirdire.judge.tools import Toolbox
from voirdire.reading.verdicts import compile_pattern
from voirdire.types import Callee, Item, Target
from voirdire.workflows.run.choosing import choose_audits, columns_used, table_of, templates_of
from voirdire.workflows.run.earlier import Earlier
from voirdire.workflows.run.levelling import Pilot
from voirdire.workflows.run.looks import at_first_look
from voirdire.workflows.run.manifest import (
    Level,
    Manifest,
    Part,
    load_manifest,
    shareable_options,
)
from voirdire.workflows.run.seated import Seated
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.subjects import Subject, import_name, subject_of


@dataclass(frozen=True)
class Experiment:
    settings: RunSettings
    subject: Subject
    manifest: Manifest
    # By the survey's name.
    items: dict[str, list[Item]]
    helpers: dict[Callee, Endpoint]
    # Those of the user's file, for these items and the worked examples.
    columns: Itemised | None = None
    draws: Mapping[str, Draws] = field(default_factory=dict)
    # Against a baseline, unreadable replies are a regression to measure, and no reason to stop.
    has_baseline: bool = False
    # While a level is still to be found: by suite, the pilots that this run is to fly; by survey,
    # its suite; and the design at any levels.
    pilots: dict[str, Pilot] = field(default_factory=dict)
    unlevelled: dict[str, str] = field(default_factory=dict)
    redesign: Callable[[Mapping[str, Level]], "Experiment"] | None = None
    # Whether a comparison says how far its surveys reach, in place of their own checks.
    led: bool = False

    @property
    def target(self) -> Target:
        return self.subject.called

    @property
    def surveys(self) -> dict[str, Survey]:
        return {name: part.survey for name, part in self.manifest.parts.items()}

    @property
    def callees(self) -> Callees:
        return self.subject.callees(self.settings, self.helpers)

    def around(self, calls: Collector, folder: RunFolder) -> Collector:
        """What stands between a survey and the calls: a whole judge, or a judge's tools."""
        if self.subject.judge:
            return Seated(calls, self.subject.judge, folder, self.settings.draw)
        survey = self.surveys.get(JudgeSurvey.name)
        if not isinstance(survey, JudgeSurvey):
            return calls
        return Checking(calls, survey, Toolbox(self.settings.tools), folder.append)

    def drawn(self, draw: int) -> "Experiment":
        """The same, with other sampling seeds. It leaves the pilot to the first draw."""
        surveys = {
            k: survey.model_copy(update={"draw": draw}) for k, survey in self.surveys.items()
        }
        other = self.facing(surveys, self.items)
        other.manifest.options["draw"] = draw
        settings = self.settings.model_copy(update={"draw": draw})
        pilots = self.pilots if draw == self.settings.draw else {}
        return replace(other, settings=settings, pilots=pilots)

    def at_levels(self, found: Mapping[str, Level]) -> "Experiment":
        """The same, with no pilot to come. A suite that is not named keeps its usual levels."""
        if not (self.unlevelled and self.redesign):
            return self
        usual = {
            suite: Level(levels=self.surveys[k].levels) for k, suite in self.unlevelled.items()
        }
        other = self.redesign(usual | dict(found))
        other.manifest.sittings = self.manifest.sittings
        return other.drawn(self.settings.draw) if "draw" in self.manifest.options else other

    def levels_in(self, folder: RunFolder) -> dict[str, Level]:
        """By suite, those that a stored run came to without `--level`, if it has come so far."""
        if not (self.unlevelled and folder.manifest.exists()):
            return {}
        stored = load_manifest(folder)
        return {
            self.unlevelled[name]: part.level or Level(levels=part.survey.levels)
            for name, part in stored.parts.items()
            if name in self.unlevelled
            and part.survey.levels
            and not part.awaits_pilot
            and stored.options.get("level") is None
        }

    def following(self, folder: RunFolder) -> "Experiment":
        """The same, at the levels of the run in a folder."""
        return self.at_levels(found) if (found := self.levels_in(folder)) else self

    def settled(self, earlier: RunFolder) -> "Experiment":
        """The same, facing exactly what an earlier run of it came to face."""
        found = {k: s.settled(self.items[k], earlier.records[k]) for k, s in self.surveys.items()}
        return self.facing(
            {k: s for k, (s, _) in found.items()}, {k: i for k, (_, i) in found.items()}
        )

    def facing(self, surveys: dict[str, Survey], items: dict[str, list[Item]]) -> "Experiment":
        manifest = self.manifest.model_copy(deep=True)
        for name, part in manifest.parts.items():
            part.survey = surveys[name]
            part.items = len(items[name])
            if items[name] is self.items[name]:
                continue
            if (hashed := _hash(name, items[name])) != part.data_hash:
                part.drawn_from = part.drawn_from or part.data_hash
                part.data_hash = hashed
        return replace(self, manifest=manifest, items=items)


def _hash(survey: str, items: Sequence[Item]) -> str:
    digest = hashlib.sha256()
    for line in item_lines(survey, items):
        digest.update(line)
    return digest.hexdigest()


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
            data_hash=_hash(kind.name, items[kind.name]),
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
