"""A model settles the free-form answers that the rule cannot, once for each distinct answer."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from voirdire.audits.base.setup import Setup
from voirdire.audits.marking.marks import kind_for
from voirdire.audits.marking.settings import Marking
from voirdire.client.settings import endpoint_of
from voirdire.errors import InputError
from voirdire.options import Strict
from voirdire.prompts.template import builtin, render
from voirdire.reading.grades import Scale, find_grade
from voirdire.reading.kinds import Text
from voirdire.reading.reasoning import whole_text
from voirdire.reading.structured import read_object, response_format
from voirdire.types import (
    SUBJECT,
    Callee,
    Decoding,
    Item,
    ItemRecords,
    Key,
    Message,
    Record,
    Records,
    Request,
)
from voirdire.wording import counted

GRADER = Callee("grader")
# A hosted model may reason before its one word.
_MAX_TOKENS = {"embedded": 24}
_HOSTED_TOKENS = 2048
_MOST_SHOWN = 10
_LONGEST_QUESTION = 2000


class Correctness(BaseModel):
    correct: bool


class Grader(Strict):
    prompt: str
    max_tokens: int
    # Whether another model than the audited one grades.
    helper: bool

    @classmethod
    def of(cls, setup: Setup, items: Sequence[Item]) -> Self | None:
        """None if no answer is free-form, or the rule is to work alone."""
        name, target = setup.settings.part(Marking).grader, setup.target
        if name == "none" or not any(isinstance(kind_for(item), Text) for item in items):
            return None
        # The embedded models are small, and one of 1.7B marked far worse than the rule does.
        if not name and target.route == "embedded":
            return None
        if name and (endpoint_of(name).model or "").startswith(("python/", "judge/")):
            raise InputError("`--grader` takes a model, as in `openai/NAME` or `NAME@URL`.")
        if name:
            target = setup.add_helper(GRADER, endpoint_of(name))
        limit = _MAX_TOKENS.get(target.route, _HOSTED_TOKENS)
        return cls(prompt=builtin("grader"), max_tokens=limit, helper=bool(name))

    def questions(
        self, item: Item, answers: Iterable[str | None], first: Request
    ) -> Iterator[Request]:
        """`first` is any request about the item. The grader sees no reasoning and no confidence."""
        kind = kind_for(item)
        distinct = {_key(answer): answer for answer in answers if answer}
        for key, answer in distinct.items() if isinstance(kind, Text) else ():
            if not kind.match(answer).sure:
                yield self._request(item, key, answer, first)

    def foreseen(self, item: Item, due: Sequence[Request]) -> Iterator[Request]:
        """For the estimate of cost: at most, each reply that is still due needs a call."""
        for request in due if isinstance(kind_for(item), Text) else ():
            if not is_grading(request.key):
                yield self._request(item, Key(GRADER), item.gold or "", request)

    def _request(self, item: Item, key: Key, answer: str, first: Request) -> Request:
        values = {
            "question": item.fields.get("question", "")[-_LONGEST_QUESTION:],
            "accepted": item.accepted[:_MOST_SHOWN],
            "answer": " ".join(answer.split()),
        }
        return replace(
            first,
            key=key,
            messages=(Message("user", render(self.prompt, values)),),
            decoding=Decoding(0, self.max_tokens),
            labels=(),
            response_format=response_format(Correctness),
            helper=GRADER if self.helper else SUBJECT,
        )


def is_grading(key: Key) -> bool:
    return key.condition.startswith(GRADER)


def graded(answers: Iterable[str | None], records: ItemRecords) -> dict[str, bool]:
    """The grader's word on each answer that it has settled."""
    if not any(map(is_grading, records)):
        return {}
    found = {answer: records.get(_key(answer)) for answer in answers if answer}
    labels = {answer: label_of(record) for answer, record in found.items() if record}
    return {answer: label for answer, label in labels.items() if label is not None}


def grader_notes(records: Records) -> list[str]:
    """Its unreadable replies are no fault of the audited model, so they are counted apart."""
    own = (r for some in records.values() for key, r in some.items() if is_grading(key) and r.reply)
    if unread := sum(label_of(record) is None for record in own):
        replies = counted(unread, "reply", "replies")
        return [f"{replies} of the grader could not be read, so the rule marked those answers."]
    return []


def label_of(record: Record) -> bool | None:
    text = whole_text(record) or ""
    if read := read_object(text, Correctness):
        return read.correct
    # A server that ignores the format may still answer the question: "Yes", "Incorrect".
    said = find_grade(text, Scale())
    return bool(said.step) if said else None


def _key(answer: str) -> Key:
    """By the answer itself, so that a label can never be taken for another answer's."""
    plain = " ".join(answer.casefold().split())
    return Key(f"{GRADER} {hashlib.blake2b(plain.encode(), digest_size=8).hexdigest()}")
