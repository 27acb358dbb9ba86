"""What the surveys of a judge share: its reply's form, repeats and probes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.settings import Analysis, Size
from voirdire.audits.base.setup import TEXT_ROLES, Setup
from voirdire.audits.base.survey import Survey
from voirdire.audits.probes.changes import BUILT_IN, Probing
from voirdire.audits.probes.settings import Probes
from voirdire.judge.verdict import labels_of, reply_type
from voirdire.reading import verdicts
from voirdire.reading.grades import Scale
from voirdire.reading.reasoning import whole_text
from voirdire.reading.rulings import Judgment, read_ruling
from voirdire.reading.structured import read_object, response_format
from voirdire.stats.estimate import Floats
from voirdire.types import Item, Key, Record, Request

_REPEATED: dict[Size, int] = {"tiny": 5, "small": 10, "medium": 60, "full": 150}
_JUDGED = ("answer_a", "answer_b", "candidate")


class ProbedSurvey(Survey):
    # Items that get the probes. At `full` a fair but noisy judge can pass each check.
    probed_sizes: ClassVar[dict[Size, int]]
    takes_functions = True
    incidental: ClassVar[tuple[str, ...]] = (
        "cases",
        "judged_with",
        "repeats",
        "probing",
        "repeated",
        "probed",
    )

    # None compares pairs.
    scale: Scale | None = None
    typed: bool = False
    # Whether requests carry their case, for a function in place of a model.
    cases: bool = False
    # Calls to allow for each request. A judge takes two or more a case, shared by both orders.
    judged_with: int = 1
    repeats: int = 1
    probing: Probing = Probing()
    # Cutoffs for `drawn`.
    repeated: int = 0
    probed: int = 0

    @staticmethod
    def form(setup: Setup) -> str:
        # Small models lose the verdict's form when they reason first, and on a CPU it is slow.
        return setup.settings.verdict_format or ("terse" if setup.embedded else "reasoned")

    @classmethod
    def extras(cls, setup: Setup, items: Sequence[Item]) -> dict[str, Any]:
        settings, tiny = setup.settings, setup.size == "tiny"
        cases = setup.target.route == "function"
        repeats = (2 if tiny else 3) if settings.repeats is None else max(settings.repeats, 1)
        usual = ["authority"] if tiny else list(BUILT_IN)
        if setup.target.name.startswith("python/") and not tiny:
            usual.remove("self_preference")  # Which model a function calls, if any, is unknown.
        probing = Probing.of(settings.part(Probes), setup.target.name, tuple(usual))
        return {
            "typed": cls.form(setup) == "json" and not cases,
            "cases": cases,
            "judged_with": 3 if setup.target.name.startswith("judge/") else 1,
            "repeats": repeats,
            "probing": probing,
            "repeated": setup.cutoff(items, _REPEATED, "repeats") if repeats > 1 else 0,
            "probed": setup.cutoff(items, cls.probed_sizes, "probes") if probing.names else 0,
        }

    def expectation(self) -> str:
        typed = "the JSON object of `--verdict-format json`; for another form, leave that out"
        return typed if self.typed else self.expected

    def follow_ups(self) -> int:
        return self.judged_with - 1

    def times(self, item: Item) -> int:
        return self.repeats if self.drawn(item, self.repeated) else 1

    def repeats_among(self, items: Sequence[Item], asks: Floats) -> Repeats:
        """`asks` is [item, prompt, ask]."""
        rows = np.flatnonzero([self.times(item) > 1 for item in items])
        return Repeats.even(asks[rows], rows)

    def probes_of(self, item: Item) -> tuple[str, ...]:
        return self.probing.names if self.drawn(item, self.probed) else ()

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
            schema = response_format(reply_type(self.scale, confident=bool(self.scale)))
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
        if held_to_schema and not read_object(text, reply_type(self.scale, confident=False)):
            return None
        return read_ruling(record.reply, text, self.scale, pattern, field)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return self.ruling(record, analysis) is not None
