"""A designed run, and the same run at another draw, level or set of items."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.survey import Survey
from voirdire.audits.judging.survey import JudgeSurvey
from voirdire.client.callees import Callees, Collector
from voirdire.client.settings import Endpoint
from voirdire.client.store import RunFolder, item_lines
from voirdire.data.itemised import Itemised
from voirdire.judge.checking import Checking
from voirdire.judge.tools import Toolbox
from voirdire.types import Callee, Item, Target
from voirdire.workflows.run.levelling import Pilot
from voirdire.workflows.run.manifest import Level, Manifest, load_manifest
from voirdire.workflows.run.seated import Seated
from voirdire.workflows.run.settings import RunSettings
from voirdire.workflows.run.subjects import Subject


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
            if (hashed := hash_items(name, items[name])) != part.data_hash:
                part.drawn_from = part.drawn_from or part.data_hash
                part.data_hash = hashed
        return replace(self, manifest=manifest, items=items)


def hash_items(survey: str, items: Sequence[Item]) -> str:
    digest = hashlib.sha256()
    for line in item_lines(survey, items):
        digest.update(line)
    return digest.hexdigest()
