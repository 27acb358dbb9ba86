"""The calls that a run still has to make, and what they may cost."""

from dataclasses import dataclass

from voirdire.audits.experiment import Experiment
from voirdire.judge.store import RunFolder
from voirdire.judge.types import Request, Usage

_CHARACTERS_A_TOKEN = 4
_FREE_TO_SPEND = 5.0
# At an unknown price, this many calls may well cost that much.
_FREE_CALLS = 1000


@dataclass(frozen=True)
class Workload:
    experiment: Experiment
    # Still to make, by survey.
    calls: dict[str, int]
    reused: int
    usage: Usage
    # The first request of each survey.
    samples: dict[str, Request]

    @property
    def total(self) -> int:
        return sum(self.calls.values())

    @property
    def cost(self) -> float | None:
        price = self.experiment.manifest.price
        return price.of(self.usage) if price else None

    @property
    def needs_consent(self) -> bool:
        settings = self.experiment.settings
        own = self.experiment.target.route in ("server", "function")
        if settings.yes or settings.max_calls or own:
            return False
        return self.total > _FREE_CALLS if self.cost is None else self.cost > _FREE_TO_SPEND


def measure(experiment: Experiment, folder: RunFolder) -> Workload:
    """This renders every prompt, so a template that fails on one row fails before any call."""
    calls = dict.fromkeys(experiment.surveys, 0)
    samples: dict[str, Request] = {}
    prompt = completion = 0
    for name, designed in experiment.surveys.items():
        survey = designed.adapted(folder.records[name])
        reply = min(survey.reply_tokens, survey.decoding.max_tokens)
        for item in experiment.items[name]:
            known = folder.records[name].get(item.id, {})
            first = {request.key for request in survey.plan(item, {})} if known else None
            for request in survey.plan(item, known):
                samples.setdefault(name, request)
                if request.key in known and known[request.key].reply:
                    continue
                tokens = sum(len(m.content) for m in request.messages) // _CHARACTERS_A_TOKEN
                opens = first is None or request.key in first
                follow_ups = survey.follow_ups() * opens
                calls[name] += 1 + follow_ups
                prompt += tokens + follow_ups * (tokens + reply)
                completion += reply * opens + 3 * follow_ups
    reused = sum(record.reply is not None for record in folder.all_records())
    return Workload(experiment, calls, reused, Usage(prompt, completion), samples)
