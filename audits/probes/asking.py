"""What every survey of a judge shares: the form of its reply, and how that is read."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar

from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.setup import TEXT_ROLES, Setup
from voirdire.audits.base.survey import Survey
from voirdire.judge.verdict import labels_of, reply_type
from voirdire.reading import verdicts
from voirdire.reading.grades import Scale
from voirdire.reading.reasoning import whole_text
from voirdire.reading.rulings import Judgment, read_ruling
from voirdire.reading.structured import read_object, response_format
from voirdire.types import Item, Key, Record, Request

# Each look reads every reply again. Those with logprobs are too large to keep.
_read_once = lru_cache(2**14)(read_ruling)
_JUDGED = ("answer_a", "answer_b", "candidate")


class VerdictSurvey(Survey):
    takes_functions = True
    incidental: ClassVar[tuple[str, ...]] = ("cases", "judged_with")

    # None compares pairs.
    scale: Scale | None = None
    typed: bool = False
    # Whether requests carry their case, for a function in place of a model.
    cases: bool = False
    # Calls to allow for each request. A judge takes two or more a case, shared by both orders.
    judged_with: int = 1

    @staticmethod
    def form(setup: Setup) -> str:
        # Small models lose the verdict's form when they reason first, and on a CPU it is slow.
        return setup.settings.verdict_format or ("terse" if setup.embedded else "reasoned")

    @classmethod
    def asking(cls, setup: Setup) -> dict[str, Any]:
        """The fields that follow from the kind of judge."""
        cases = setup.target.route == "function"
        return {
            "typed": cls.form(setup) == "json" and not cases,
            "cases": cases,
            "judged_with": 3 if setup.target.name.startswith("judge/") else 1,
        }

    def expectation(self) -> str:
        typed = "the JSON object of `--verdict-format json`; for another form, leave that out"
        return typed if self.typed else self.expected

    def follow_ups(self) -> int:
        return self.judged_with - 1

    def ask(self, item: Item, key: Key, shown: Mapping[str, str], *, main: bool) -> Request:
        """Probabilities are read from the main verdicts alone."""
        decoding = self.decoding if main else replace(self.decoding, top_logprobs=None)
        messages = self.messages(item, **shown)
        request = self.request(item, key, messages, decoding, labels_of(self.scale))
        if self.cases:
            # The texts alone: another column might give the label away.
            given = {name: text for name, text in shown.items() if text or name in _JUDGED}
            known = {"question": ""} | self.constants | given
            return replace(request, case={k: str(known[k]) for k in TEXT_ROLES if k in known})
        if self.typed:
            sure = bool(self.scale or self.criteria)
            schema = response_format(reply_type(self.scale, self.criteria, confident=sure))
            return replace(request, response_format=schema)
        return request

    def ruling(self, record: Record, analysis: Analysis) -> Judgment | None:
        text = whole_text(record)
        if not (record.reply and text):
            return None
        given = None if self.cases else analysis.verdict_pattern
        pattern = verdicts.compile_pattern(given) if given else None
        # A whole judge has read its model's field already, and reports its own verdict.
        field = analysis.reply_field if self.judged_with == 1 else None
        held_to_schema = self.typed and not (pattern or field)
        if held_to_schema and not read_object(
            text, reply_type(self.scale, self.criteria, confident=False)
        ):
            return None
        read = read_ruling if record.reply.tokens else _read_once
        return read(
            record.reply, text, self.scale, pattern, self.place(field, pairs=not self.scale)
        )

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return all(one.ruling(record, analysis) is not None for one in self.each_criterion())
