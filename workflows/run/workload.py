"""The calls that a run still has to make, and what they may cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voirdire.client.budget import Budget
from voirdire.client.callees import budget_of
from voirdire.client.consent import Quote, Tally, check_caps, clear, total
from voirdire.client.store import RunFolder
from voirdire.types import SUBJECT, Request, Usage
from voirdire.workflows.run.design import Experiment


@dataclass(frozen=True)
class Workload:
    experiment: Experiment
    # Still to make, by survey.
    calls: dict[str, int]
    reused: int
    quote: Quote
    # The first request of each survey.
    samples: dict[str, Request]

    @property
    def total(self) -> int:
        return self.quote.calls

    @property
    def usage(self) -> Usage:
        return Usage(self.quote.prompt_tokens, self.quote.completion_tokens)

    @property
    def cost(self) -> float | None:
        return self.quote.cost


def measure(experiment: Experiment, folder: RunFolder) -> Workload:
    """This renders every prompt, so a template that fails on one row fails before any call."""
    callees = experiment.callees
    callees.check(folder)
    check_caps([callees], budget_of(experiment.settings))
    calls = dict.fromkeys(experiment.surveys, 0)
    tally = Tally()
    samples: dict[str, Request] = {}
    for name, designed in experiment.surveys.items():
        survey = designed.adapted(folder.records[name])
        for item in experiment.items[name][: 1 if folder.finished else None]:
            known = folder.records[name].get(item.id, {})
            first = {r.key for r in survey.plan(item, {})} if survey.follow_ups() else set()
            for request in survey.foreseen(item, known):
                if name not in samples or samples[name].helper != SUBJECT == request.helper:
                    samples[name] = request
                if request.key in known and known[request.key].reply:
                    continue
                follow_ups = survey.follow_ups() if request.key in first else 0
                calls[name] += 1 + follow_ups
                tally.add(request, survey.usual_reply(request), follow_ups)
    reused = sum(record.reply is not None for record in folder.all_records())
    return Workload(experiment, calls, reused, tally.quote(callees), samples)


def agree(workloads: Sequence[Workload], budget: Budget, consents: Callable[[Quote], bool]) -> None:
    """One consent for all the runs of a command, which then share `budget`."""
    everyone = [workload.experiment.callees for workload in workloads]
    clear(total(workload.quote for workload in workloads), everyone, budget, consents)
