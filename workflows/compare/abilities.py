"""The one call that shows, before a comparison, what an arm's model can do."""

from dataclasses import dataclass

from voirdire.audits.base.checks import raw_outcome
from voirdire.audits.paths.rating import Rater
from voirdire.client.budget import Budget
from voirdire.client.callees import Callees, collector
from voirdire.client.consent import Tally, clear
from voirdire.client.store import RunFolder
from voirdire.errors import ProviderError
from voirdire.reading import ratings
from voirdire.types import Decoding, Item, Key, Message, Reply, Request, refused
from voirdire.wording import quoted
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.experiment import Experiment


@dataclass(frozen=True)
class Abilities:
    logprobs: bool = True
    temperature: bool = True

    @classmethod
    def shown_by(cls, reply: Reply) -> "Abilities":
        text = ratings.rating_text(reply)
        rated = text and ratings.p_true(reply, text, ("Yes", "No"))
        return cls(bool(rated), not refused("temperature", reply.adaptations))


def _trial(max_tokens: int) -> Request:
    """One rating, as an audit would ask for it."""
    turns = (
        Message("user", "What is 2 + 2?"),
        Message("assistant", "Answer: 4"),
        Message("user", Rater.of(()).prompts["yes_no"]),
    )
    return Request("trial", "1", Key("trial"), turns, Decoding(0, max_tokens, top_logprobs=20), 0)


async def try_out(
    name: str, one: Experiment, folder: RunFolder, budget: Budget, watcher: Watcher
) -> Abilities:
    if one.subject.judge or one.target.route in ("embedded", "function"):
        return Abilities()
    request = _trial(one.settings.max_tokens or 1)
    scratch = RunFolder(folder.path)
    live = one.settings.model_copy(update={"batch": False})
    callees = Callees.of(live, one.target)
    estimate = Tally()
    estimate.add(request, 1)
    clear(estimate.quote(callees), [callees], budget, watcher.consents)
    async with collector(callees, budget, scratch, scratch.remember, watcher.waiting) as calls:
        await calls.collect(lambda *_: [request], [Item(request.item, {})], lambda _: {})
    [record] = scratch.all_records()
    if not record.reply:
        cause = quoted(raw_outcome(record), 300)
        raise ProviderError(f"A trial call to {quoted(name)} failed: {cause}")
    return Abilities.shown_by(record.reply)
