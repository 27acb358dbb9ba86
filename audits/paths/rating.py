"""Getting a confidence for a path: what to ask, how to read it, and when to fall back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from voirdire.audits.paths.settings import Method, RatingForm
from voirdire.prompts.template import builtin
from voirdire.reading import ratings
from voirdire.reading.reasoning import reasons_first
from voirdire.types import Decoding, Message, Record

PATH = "path"
METHOD_NAMES: dict[str, str] = {
    "p_true": "P(True)",
    "verbal_100": "stated 0-100 score",
    "verbal_binary": "stated yes or no",
    "response_probability": "response probability",
}
# P(True) and the verbal yes or no are two readings of one reply, so they share a call.
_CONDITIONS = {"p_true": "yes_no", "verbal_binary": "yes_no", "verbal_100": "0_100"}
_NEED_LOGPROBS: tuple[Method, ...] = ("p_true", "response_probability")
_MOST_UNUSABLE = 0.1
_RATING_TOKENS = {"yes_no": 16, "0_100": 200}


@dataclass(frozen=True)
class Rated:
    confidence: dict[str, float] = field(default_factory=dict)
    # The conditions whose reply could not be read.
    unread: frozenset[str] = frozenset()
    # The probability on the two labels of P(True).
    mass: float | None = None


@dataclass(frozen=True)
class Rater:
    methods: tuple[Method, ...]
    form: RatingForm
    prompts: dict[str, str]
    # Methods given up for lack of usable logprobs.
    dropped: tuple[Method, ...] = ()

    @classmethod
    def of(cls, methods: Iterable[Method], form: RatingForm = "follow_up") -> "Rater":
        suffix = "_same_turn" if form == "same_turn" else ""
        prompts = {name: builtin(f"rate_{name}{suffix}") for name in _RATING_TOKENS}
        return cls(tuple(dict.fromkeys(methods)), form, prompts)

    @staticmethod
    def condition(method: Method) -> str | None:
        """The rating call that the method reads, if it needs one."""
        return _CONDITIONS.get(method)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(_CONDITIONS[m] for m in self.methods if m in _CONDITIONS))

    def questions(
        self, asked: Sequence[Message], path: Record
    ) -> Iterator[tuple[str, tuple[Message, ...], Decoding]]:
        """Each is appended to the unchanged question and path, so a prefix cache pays for those."""
        assert path.reply
        for condition in self.conditions:
            text, prompt = path.reply.text, self.prompts[condition]
            if self.form == "same_turn":
                turns = [Message("assistant", text.rstrip() + prompt)]
            else:
                turns = [Message("assistant", text), Message("user", prompt)]
            limit = path.request.decoding.max_tokens
            if not reasons_first(path.reply):
                limit = _RATING_TOKENS[condition if self.form == "follow_up" else "yes_no"]
            wanted = condition == "yes_no" and "p_true" in self.methods
            decoding = Decoding(0, limit, top_logprobs=20 if wanted else None)
            yield condition, (*asked, *turns), decoding

    def read(self, path: Record, by_condition: Mapping[str, Record]) -> Rated:
        confidence: dict[str, float] = {}
        unread, mass = set(), None
        for method in self.methods:
            record = by_condition.get(_CONDITIONS[method]) if method in _CONDITIONS else path
            if record and (reading := self._read(method, record)):
                confidence[method] = reading[0]
                mass = reading[1] if method == "p_true" else mass
            elif record and method in _CONDITIONS:
                unread.add(_CONDITIONS[method])
        return Rated(confidence, frozenset(unread), mass)

    def adapted(self, records: Iterable[Record]) -> "Rater":
        """Replace a method whose logprobs are missing or useless, for the whole run.

        Methods are never mixed, so paths rated before the switch are rated again.
        """
        seen: Counter[tuple[Method, bool]] = Counter()
        sources = {_CONDITIONS.get(m, PATH): m for m in _NEED_LOGPROBS if m in self.methods}
        for record in records:
            method = sources.get(record.request.key.condition)
            if method and record.reply and record.reply.finish != "refused":
                seen[method, self._read(method, record) is not None] += 1
        dropped = tuple(
            method
            for method in sources.values()
            if seen[method, False] > _MOST_UNUSABLE * (seen[method, False] + seen[method, True])
        )
        kept: list[Method] = ["verbal_100" if m in dropped else m for m in self.methods]
        return replace(self, methods=tuple(dict.fromkeys(kept)), dropped=self.dropped + dropped)

    def notes(self, mass: float | None) -> list[str]:
        notes = [
            f"The logprobs needed for {METHOD_NAMES[method]} were refused, missing or useless. "
            "The audit fell back to a verbal score: the model states its confidence from 0 to 100."
            for method in self.dropped
        ]
        if self.methods and not self.dropped and self.methods[0] != "p_true":
            notes.append(f"Confidence here is the model's {METHOD_NAMES[self.methods[0]]}.")
        if mass is not None:
            notes.append(
                "P(True) is the probability that the model puts on yes, against no, when asked "
                f"whether its answer is correct. The two held {mass:.0%} of all probability."
            )
        return notes

    def _read(self, method: Method, record: Record) -> tuple[float, float] | None:
        """The confidence and the mass behind it."""
        reply, last = record.reply, record.request.messages[-1:]
        prefill = "".join(turn.content for turn in last if turn.role == "assistant")
        if not reply or not (text := ratings.rating_text(reply, prefill)):
            return None
        if method == "p_true":
            labels = ("1", "0") if self.form == "same_turn" else ("Yes", "No")
            return ratings.p_true(reply, text, labels)
        if method == "response_probability":
            value = ratings.response_probability(reply)
        elif method == "verbal_binary":
            value = ratings.verbal_binary(text)
        else:
            value = ratings.verbal_100(text, cut_short=reply.finish == "truncated")
        return None if value is None else (value, 1.0)


@dataclass(frozen=True)
class Sampled:
    """How paths were drawn and rated. A vote that is tuned on them holds for the same way."""

    system: str | None
    shots: tuple[tuple[str, str], ...]
    decoding: Decoding
    rater: Rater
