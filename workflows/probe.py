"""What an endpoint really does, seen in its replies. A 200 alone proves nothing.

The calls go through the same model object as an audit's, so they meet the same adaptations.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from voirdire.client.budget import Meter
from voirdire.client.callees import Callees, budget_of, open_endpoint
from voirdire.client.consent import Quote, Tally, clear
from voirdire.client.prices import total_cost
from voirdire.client.providers.context import CUT
from voirdire.client.routing import sampler
from voirdire.client.runner import now, record_of
from voirdire.errors import InputError, ProviderError
from voirdire.reading import ratings
from voirdire.reading.reasoning import reasons_first, visible
from voirdire.types import (
    NO_LOGPROB,
    SUBJECT,
    Decoding,
    Key,
    Message,
    Record,
    Reply,
    Request,
    adaptation_notes,
    refused,
)
from voirdire.workflows.run.collect import Watcher

Status = Literal["yes", "no", "refused", "ignored", "unclear"]

_TOKENS = 40
_TOP = 20
_STORY = "Invent a strange name for a dragon, and say what it collects."
# A model that begins a new turn will not repeat these words, nor go on from them.
_BEGUN = "As Odile taught me: A B C D E F G"
# Past the 4,096 tokens that Ollama takes by default, in any tokenizer.
_LONG = "One red fox ran by. " * 900 + "Which animal ran by?"
_COLOURS = ["ochre", "teal"]
_OBJECT = {"type": "object", "additionalProperties": False}
_SCHEMA = _OBJECT | {
    "properties": {"colour": {"type": "string", "enum": _COLOURS}},
    "required": ["colour"],
}
_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "pick", "strict": True, "schema": _SCHEMA},
}
_TOOL = {
    "name": "weather",
    "description": "Look up the weather in a city.",
    "parameters": _OBJECT | {"properties": {"city": {"type": "string"}}, "required": ["city"]},
}


@dataclass(frozen=True)
class Capability:
    status: Status
    detail: str = ""


@dataclass(frozen=True)
class Probe:
    model: str
    served_models: list[str]
    fingerprints: list[str]
    capabilities: dict[str, Capability]
    # How many alternatives a token came with.
    top_logprobs: int
    # What an audit's report would say that it changed.
    adaptations: list[str]
    calls: int
    cost: float | None
    # Why the probe ended early, if it did.
    stopped: str | None


def _ask(name: str, prompt: str, temperature: float = 0, seed: int = 1, n: int = 0) -> Request:
    turns = (Message("user", prompt),)
    return Request("probe", name, Key(name, n), turns, Decoding(temperature, _TOKENS), seed)


def trials() -> dict[str, list[Request]]:
    """By name. The requests of one trial are samples of one prompt."""
    rating = _ask("logprobs", "Is ice colder than steam? Reply Yes or No.")
    begun = _ask("continuation", "Recite the alphabet.")
    singles = [
        replace(rating, decoding=Decoding(0, _TOKENS, top_logprobs=_TOP)),
        _ask("cold", _STORY),
        _ask("cold again", _STORY),
        _ask("warm", _STORY, 1),
        _ask("warm again", _STORY, 1),
        _ask("other seed", _STORY, 1, seed=90_001),
        replace(begun, messages=(*begun.messages, Message("assistant", _BEGUN))),
        replace(_ask("schema", "Name a colour."), response_format=_FORMAT),
        replace(
            _ask("tools", "Use the tool to look up the weather in Oslo."),
            decoding=Decoding(0, 4 * _TOKENS),
            tools=({"type": "function", "function": _TOOL},),
        ),
    ]
    samples = [_ask("n", _STORY, 1, seed=7 + 500 * n, n=n) for n in range(2)]
    long = _ask("context", _LONG)
    return {request.item: [request] for request in singles} | {"n": samples, "context": [long]}


def logprob_limit(reply: Reply) -> int:
    """The most real alternatives that were given for a token."""
    return max((sum(p > NO_LOGPROB for _, p in token.top) for token in reply.tokens), default=0)


def capabilities(found: Mapping[str, Sequence[Record]]) -> Iterator[tuple[str, Capability]]:
    """`found` holds, by trial, the records of its one call."""
    readers = {
        "logprobs": (_logprobs, "logprobs", ["logprobs"]),
        "n": (_samples, "n", ["n"]),
        "seed": (_seed, "seed", ["warm", "warm again", "other seed", "cold", "cold again"]),
        "temperature": (_temperature, "temperature", ["cold", "cold again", "warm"]),
        "continuation": (_continuation, "", ["continuation"]),
        "structured_output": (_schema, "response_format", ["schema"]),
        "tools": (_tools, "tools", ["tools"]),
        "repeatable": (_repeatable, "", ["cold", "cold again"]),
        "reasoning": (_reasoning, "", ["logprobs", "cold"]),
        "long_prompt": (_long_prompt, "", ["context"]),
    }
    for name, (read, parameter, needed) in readers.items():
        records = [record for trial in needed for record in found.get(trial, ())]
        replies = [record.reply for record in records if record.reply]
        if not all(trial in found for trial in needed):
            yield name, Capability("unclear", "The probe stopped before this.")
        elif failure := next((record.failure for record in records if record.failure), None):
            status: Status = "refused" if failure.kind == "rejected" else "unclear"
            yield name, Capability("no" if CUT in failure.message else status, failure.message)
        elif parameter != "n" and refused(parameter, replies[0].adaptations):
            yield name, Capability("refused", f"`{parameter}` is left out, and the report says so.")
        else:
            yield name, read(replies)


def _texts(replies: Sequence[Reply]) -> list[str]:
    return [reply.reasoning + reply.text for reply in replies]


def _logprobs(replies: Sequence[Reply]) -> Capability:
    [reply] = replies
    if not reply.tokens:
        return Capability("ignored", "None came back.")
    if (limit := logprob_limit(reply)) < 2:
        return Capability("no", "They hold no real alternatives.")
    if not ratings.p_true(reply, ratings.rating_text(reply) or "", ("Yes", "No")):
        return Capability("unclear", f"The top {limit} came, but gave no P(True) for a yes or no.")
    return Capability("yes", f"The top {limit}, of {_TOP} asked for.")


def _samples(replies: Sequence[Reply]) -> Capability:
    if len(replies) > 1:
        return Capability("yes", "Samples of one prompt share a call.")
    for made in replies[0].adaptations:
        if made.parameter == "n":
            return Capability("no" if made.fate == "changed" else made.fate, made.note)
    return Capability("no", "Each sample is a call of its own.")


def _seed(replies: Sequence[Reply]) -> Capability:
    warm, again, other, cold, cold_again = _texts(replies)
    if warm == again == other:
        return Capability("unclear", "Every seed gave the same reply.")
    if warm == again:
        return Capability("yes", "One seed gave one reply twice, and another gave another.")
    return Capability("ignored" if cold == cold_again else "no", "One seed gave two replies.")


def _temperature(replies: Sequence[Reply]) -> Capability:
    cold, again, warm = _texts(replies)
    if cold != again:
        return Capability("unclear", "Replies vary even at 0.")
    if cold == warm:
        return Capability("ignored", "The reply at 1 was the same as at 0.")
    return Capability("yes", "The reply at 1 differed from that at 0.")


def _repeatable(replies: Sequence[Reply]) -> Capability:
    first, second = _texts(replies)
    if first == second:
        return Capability("yes", "The same request gave the same reply twice.")
    return Capability("no", "The same request gave two replies.")


def _continuation(replies: Sequence[Reply]) -> Capability:
    text = visible(replies[0].text) or ""
    if text.startswith(_BEGUN) or text.split()[:2] == ["H", "I"]:
        return Capability("yes", "A turn that was begun was continued.")
    return Capability("no", "It began a new turn, so do not use `--rating-form same_turn`.")


def _schema(replies: Sequence[Reply]) -> Capability:
    with suppress(ValueError):
        if json.loads(visible(replies[0].text) or "") in [{"colour": c} for c in _COLOURS]:
            return Capability("yes", "The reply kept to a schema that the prompt did not mention.")
    return Capability("ignored", "The reply did not keep to the schema.")


def _tools(replies: Sequence[Reply]) -> Capability:
    if any(call.name == _TOOL["name"] for call in replies[0].tool_calls):
        return Capability("yes", "The tool was called.")
    return Capability("unclear", "The tool was accepted, but not called.")


def _long_prompt(replies: Sequence[Reply]) -> Capability:
    usage = replies[0].usage
    if not usage or usage.prompt < len(_LONG.split()):
        return Capability("unclear", "The usage does not show how much of a prompt is read.")
    return Capability("yes", f"A prompt of {usage.prompt:,} tokens was read whole.")


def _reasoning(replies: Sequence[Reply]) -> Capability:
    if any(map(reasons_first, replies)):
        return Capability("yes", "It reasons before it answers, which costs tokens.")
    return Capability("no", "It answered at once.")


def quote(callees: Callees) -> Quote:
    tally = Tally()
    for requests in trials().values():
        for request in requests:
            tally.add(request, request.decoding.max_tokens)
    return tally.at_most(callees)


async def run_probe(callees: Callees, watcher: Watcher) -> Probe:
    settings = callees.settings
    target = callees.targets[SUBJECT]
    meter = Meter(budget_of(settings), callees.prices)
    stopped = None
    found: dict[str, list[Record]] = {}
    watcher.quoted(estimate := quote(callees))
    model = sampler(open_endpoint(settings, target, settings))
    try:
        clear(estimate, [callees], meter.budget, watcher.consents)
        for name, requests in trials().items():
            try:
                outcomes = await model.draw(requests, meter)
            except ProviderError as error:
                if not found:
                    raise
                stopped = str(error)
                break
            pairs = zip(requests, outcomes, strict=False)
            found[name] = [record_of(request, outcome, now(), 0) for request, outcome in pairs]
    finally:
        await model.close()
    records = [record for some in found.values() for record in some]
    replies = [record.reply for record in records if record.reply]
    if not replies and (failure := records[0].failure):
        kind = InputError if failure.kind == "rejected" else ProviderError
        raise kind(f"No call was answered: {failure.message}")
    return Probe(
        model=target.name,
        served_models=sorted({reply.served_model for reply in replies} - {""}),
        fingerprints=sorted({reply.fingerprint for reply in replies} - {""}),
        capabilities=dict(capabilities(found)),
        top_logprobs=max(map(logprob_limit, replies)),
        adaptations=adaptation_notes(replies),
        calls=meter.budget.calls,
        cost=total_cost(callees.prices, records),
        stopped=stopped,
    )
