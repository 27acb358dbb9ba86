"""The calls that a run still has to make, and what they may cost."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import survey_of
from voirdire.client.budget import Budget
from voirdire.client.callees import budget_of
from voirdire.client.consent import Quote, Tally, check_caps, clear, total
from voirdire.client.store import RunFolder
from voirdire.types import SUBJECT, Item, Records, Request, Usage
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import run_folder
from voirdire.workflows.run.looks import ladder_of
from voirdire.workflows.run.manifest import PILOT
from voirdire.workflows.run.resuming import take_up

_PRICED = 120


@dataclass(frozen=True)
class Workload:
    experiment: Experiment
    # Still to make, by survey: at the most, and for a model whose checks are decided as usual.
    largest: dict[str, Quote]
    likely: dict[str, Quote]
    # The largest before any call of a pilot, so that a resumed one is held to the same levels.
    unpiloted: Quote
    reused: int
    # The first request of each survey.
    samples: dict[str, Request]

    def audits_of(self, survey: str) -> str:
        if survey == PILOT:
            return PILOT
        audits = self.experiment.manifest.audits
        return ", ".join(name for name in audits if survey_of(name) == survey)

    @property
    def calls(self) -> dict[str, int]:
        return {name: quote.calls for name, quote in self.largest.items()}

    @property
    def quote(self) -> Quote:
        """What consent is asked for."""
        return total(self.largest.values())

    @property
    def likely_quote(self) -> Quote:
        return total(self.likely.values())

    @property
    def total(self) -> int:
        return self.quote.calls

    @property
    def usage(self) -> Usage:
        return Usage(self.quote.prompt_tokens, self.quote.completion_tokens)

    @property
    def cost(self) -> float | None:
        return self.quote.cost


def foresee(experiment: Experiment) -> Workload:
    """A dry run: what is left of it, after what its `--out` holds. Nothing is written."""
    folder = run_folder(experiment.settings)
    experiment = experiment.following(folder)
    take_up(folder, experiment)
    return measure(experiment, folder)


def measure(experiment: Experiment, folder: RunFolder) -> Workload:
    """This renders the prompts, so a template that fails on one row fails before any call."""
    subject = experiment.subject
    callees = experiment.callees
    callees.check(folder)
    check_caps([callees], budget_of(experiment.settings))
    largest = {}
    likely = {}
    samples: dict[str, Request] = {}
    for name, designed in experiment.surveys.items():
        records = folder.records[name]
        survey = designed.adapted(records)
        items = experiment.items[name]
        ladder = ladder_of(survey, items)
        grows = survey.reach and not (folder.finished or experiment.led)
        most = survey.reaching(ladder.largest()) if grows else survey
        usual = (survey.reaching(ladder.likely(survey.reach or {})) if grows else survey).usual()
        # A finished run is planned only for a prompt to show.
        asked = most.asked(items)[: 1 if folder.finished else None]
        tally = _count(subject.tally(), most, asked, records, samples)
        largest[name] = Quote() if folder.finished else tally.at_most(callees)
        if (usual != most or subject.judge) and not folder.finished:
            tally = _count(subject.tally(usual=True), usual, usual.asked(items), records, samples)
        likely[name] = Quote() if folder.finished else tally.quote(callees)
    unpiloted = total(largest.values())
    for pilot in experiment.pilots.values():
        quote = pilot.tally(folder.records[PILOT]).quote(callees)
        unpiloted += pilot.tally({}).quote(callees) if folder.records[PILOT] else quote
        largest[pilot.survey] += quote
        likely[pilot.survey] += quote
    reused = sum(record.reply is not None for record in folder.all_records())
    return Workload(experiment, largest, likely, unpiloted, reused, samples)


def _count(
    tally: Tally,
    survey: Survey,
    items: Sequence[Item],
    records: Records,
    samples: dict[str, Request],
) -> Tally:
    name = survey.name
    for item, times in _standing_for(survey, items, records):
        known = records.get(item.id, {})
        first = {r.key for r in survey.plan(item, {})} if survey.follow_ups() else set()
        for request in survey.foreseen(item, known):
            if name not in samples or samples[name].helper != SUBJECT == request.helper:
                samples[name] = request
            if request.key in known and known[request.key].reply:
                continue
            follow_ups = survey.follow_ups() if request.key in first else 0
            tally.add(request, survey.usual_reply(request), follow_ups, times)
    return tally


def _standing_for(
    survey: Survey, items: Sequence[Item], records: Records
) -> Iterable[tuple[Item, int]]:
    """Each item to price, and how many it stands for.

    Most generated items of a run that stops are never asked, and to render them all would take
    longer than the run. Extras go to the front of the line, so a block's first costs the most.
    """
    if records or not (survey.reach and survey.levels):
        return ((item, 1) for item in items)
    line = sorted(items, key=survey.rank)
    block = max(len(line) // _PRICED, 1)
    return ((line[at], min(block, len(line) - at)) for at in range(0, len(line), block))


def agree(workloads: Sequence[Workload], budget: Budget, consents: Callable[[Quote], bool]) -> None:
    """One consent for all the runs of a command, which then share `budget`."""
    everyone = [workload.experiment.callees for workload in workloads]
    clear(total(workload.quote for workload in workloads), everyone, budget, consents)
