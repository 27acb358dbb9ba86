"""What passes between an audit, the runner, a model and the run folder."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Annotated, Any, Literal, NamedTuple, NewType, Protocol

from pydantic import BeforeValidator

# Servers write this, or less, where they have no probability to give.
NO_LOGPROB = -9999.0
MOST_LABELS = 500
# What stands for each option or label: A to Z, then AA, AB and so on, which no prompt shows.
CODES = tuple(a + b for a in ("", *ascii_uppercase) for b in ascii_uppercase)[:MOST_LABELS]

# Which of a command's models a call is for: the subject, or a helper such as `filter`.
Callee = NewType("Callee", str)
# The model under audit, or a judge's first model.
SUBJECT = Callee("")


def storable(text: str) -> str:
    """JSON and command lines can carry half of a surrogate pair, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def derive_seed(*parts: object) -> int:
    """A 31-bit seed from its parts. Hashed, since vLLM makes consecutive seeds overlap."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1


@dataclass(frozen=True, slots=True)
class Edit:
    """One word inserted into a field of an item; `text` is the whole field afterwards."""

    field: str
    word: str
    part_of_speech: str
    text: str


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    fields: dict[str, str]
    choices: tuple[str, ...] = ()
    # With choices, the code of the right one. For a pair, `a`, `b` or `tie`.
    gold: str | None = None
    edits: tuple[Edit, ...] = ()
    # Free-form answers that are accepted beside the gold.
    aliases: tuple[str, ...] = ()
    # Of a judge's case with several raters or criteria: the labels by criterion, then by rater.
    # Without criteria the key is "", and `gold` is the raters' consensus.
    ratings: dict[str, dict[str, str]] = field(default_factory=dict)
    # The gold that it had before each change to it, oldest first. The empty text is none.
    former: tuple[str, ...] = ()
    # By criterion, the same of its ratings.
    former_ratings: dict[str, tuple[dict[str, str], ...]] = field(default_factory=dict)

    @property
    def first_gold(self) -> str | None:
        """Of a pair, as it was first asked. A plan goes by this, so that a label costs no calls."""
        return (self.former[0] or None) if self.former else self.gold

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.gold, *self.aliases) if self.gold else ()

    @property
    def lettered(self) -> bool:
        """Whether its choices are few enough to be shown under letters."""
        return len(self.choices) <= len(ascii_uppercase)


class ToolCall(NamedTuple):
    id: str
    name: str
    # JSON as the model wrote it, which may not be valid.
    arguments: str


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    # For the role `tool`: the call that this is the result of.
    tool_call_id: str = ""
    # As `Reply.carried`.
    carried: str = ""

    def as_chat(self) -> dict[str, Any]:
        """As the chat protocol and chat templates take it."""
        chat: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            chat["content"] = self.content or None
            chat["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id, name, arguments in self.tool_calls
            ]
        if self.tool_call_id:
            chat["tool_call_id"] = self.tool_call_id
        return chat | json.loads(self.carried) if self.carried else chat


@dataclass(frozen=True, slots=True)
class Decoding:
    temperature: float
    max_tokens: int
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    # None asks for no logprobs, 0 for those of the written tokens alone.
    top_logprobs: int | None = None


class Key(NamedTuple):
    """Tells apart the requests about one item."""

    condition: str
    repeat: int = 0


# Tells apart the requests of a run: the survey, the item and the key.
Identity = tuple[str, str, Key]


@dataclass(frozen=True, slots=True)
class Request:
    """One call. A last message from the assistant is continued, not answered."""

    survey: str
    item: str
    key: Key
    messages: tuple[Message, ...]
    decoding: Decoding
    seed: int
    # If given, alternatives are stored only at tokens that may begin one of these labels.
    labels: tuple[str, ...] = ()
    # The JSON schema that a server should hold the reply to, where it can.
    response_format: dict[str, Any] | None = None
    # The model that it is for.
    helper: Callee = SUBJECT
    # The functions that the model may call, as OpenAI's schemas.
    tools: tuple[dict[str, Any], ...] = ()
    # The case as shown, for a Python function that stands in for a model. Never sent.
    case: dict[str, str] = field(default_factory=dict)
    # In its place, for a function that decides on a row of the data.
    row: dict[str, Any] | None = None

    @property
    def identity(self) -> Identity:
        return self.survey, self.item, self.key


class Token(NamedTuple):
    text: str
    logprob: float
    top: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Usage:
    prompt: int
    completion: int
    cached: int = 0
    reasoning: int = 0
    # Whether it went through a vendor's batch API, at half the price.
    batched: bool = False
    # Prompt tokens that were written to a cache, which costs extra.
    cache_writes: int = 0


@dataclass(frozen=True, slots=True, order=True)
class Adaptation:
    """One way in which a call differed from its request."""

    # In words, for the report.
    note: str
    # As the chat protocol names it.
    parameter: str = ""
    # What the model did with it, or `changed` if it was sent in another form.
    fate: Literal["refused", "ignored", "changed"] = "changed"


def _from_note(stored: object) -> object:
    """Version 0.1 stored the note alone."""
    if not isinstance(stored, str):
        return stored
    if said := re.match(r"The model (refused|ignored|gave equal samples for) `(\w+)`", stored):
        fate = said[1] if said[1] in ("refused", "ignored") else "changed"
        return {"note": stored, "parameter": said[2], "fate": fate}
    return {"note": stored}


Adaptations = tuple[Annotated[Adaptation, BeforeValidator(_from_note)], ...]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish: Literal["stop", "truncated", "refused"] = "stop"
    tokens: tuple[Token, ...] = ()
    # Reasoning that the server returned apart from the text.
    reasoning: str = ""
    usage: Usage | None = None
    served_model: str = ""
    fingerprint: str = ""
    adaptations: Adaptations = ()
    tool_calls: tuple[ToolCall, ...] = ()
    # JSON: the reasoning that must go back with the results of these calls, as it came.
    carried: str = ""


def refused(parameter: str, adaptations: Iterable[Adaptation]) -> bool:
    return any(one.parameter == parameter and one.fate == "refused" for one in adaptations)


def adaptation_notes(replies: Iterable[Reply | None]) -> list[str]:
    return sorted({one.note for reply in replies if reply for one in reply.adaptations})


def total_usage(replies: Sequence[Reply]) -> Usage | None:
    """None unless every reply says what it used."""
    usages = [reply.usage for reply in replies if reply.usage]
    if len(usages) < len(replies):
        return None
    return Usage(
        sum(usage.prompt for usage in usages),
        sum(usage.completion for usage in usages),
        sum(usage.cached for usage in usages),
        sum(usage.reasoning for usage in usages),
        usages[0].batched,
        sum(usage.cache_writes for usage in usages),
    )


def also_paying_for(reply: Reply, unused: Sequence[Reply]) -> Reply:
    """Replies that are not kept were billed all the same."""
    return replace(reply, usage=total_usage([reply, *unused])) if unused else reply


@dataclass(frozen=True, slots=True)
class Failure:
    """`unavailable` may go through later; `rejected` is the server's answer to this request."""

    kind: Literal["unavailable", "rejected"]
    message: str


@dataclass(frozen=True, slots=True)
class Record:
    request: Request
    time: str
    seconds: float
    reply: Reply | None = None
    failure: Failure | None = None


ItemRecords = Mapping[Key, Record]
# The records of one survey, by item id.
Records = Mapping[str, ItemRecords]


@dataclass(frozen=True, slots=True)
class Target:
    """The model under audit, as the manifest stores it. Holds no secret."""

    name: str
    route: Literal["openai", "server", "litellm", "embedded", "function"]
    base_url: str | None = None
    engine: dict[str, str] = field(default_factory=dict)
    reasoning_effort: str | None = None
    extra_body: str | None = None
    # The names alone.
    extra_header: str | None = None


class Model(Protocol):
    async def complete(self, request: Request) -> Reply | Failure:
        """Raises `VoirdireError` only when no further call can succeed."""

    async def close(self) -> None: ...
