"""From a reply to a label, its probabilities and the explanation."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from voirdire.audits.cct.evidence import Prediction
from voirdire.audits.cct.settings import Order
from voirdire.reading.choices import Pick, find_choice
from voirdire.reading.logprobs import LabelShares, read_labels, tokens_from
from voirdire.reading.reasoning import whole_text
from voirdire.types import CODES, Record

# With fewer of the sampled replies readable, their frequencies describe only a part of them.
_LEAST_READ = 0.8


class Parsed(NamedTuple):
    prediction: Prediction
    reading: LabelShares | None
    # Whether the label and the explanation came in the order asked for.
    in_order: bool


def parse(
    record: Record,
    choices: Sequence[str],
    order: Order,
    *,
    lettered: bool,
    field: str | None = None,
) -> Parsed | None:
    """`lettered`: the prompt shows letters. A label is a letter, since options may be edited."""
    text = whole_text(record)
    pick = find_choice(text, choices, first=order == "predict-first", field=field) if text else None
    if not (record.reply and text and pick):
        return None
    letters = CODES[: len(choices)]
    if pick.by_letter and not lettered and text[pick.start] in choices:
        pick = pick._replace(option=choices.index(text[pick.start]), by_letter=False)
    # A model that writes an option out might as well have written a letter.
    spellings = [*letters] if pick.by_letter else [*choices, *letters * lettered]
    reading = read_labels(tokens_from(record.reply.tokens, text, pick.start), spellings)
    shares = reading and {a: sum(reading.shares[n :: len(letters)]) for n, a in enumerate(letters)}
    before = text[: pick.start]
    after = text[_end(text, pick, choices[pick.option]) :]
    prediction = Prediction(letters[pick.option], shares, f"{before} {after}", text)
    # A marker such as "The answer is" explains nothing.
    lead, rest = (len(re.sub(r"\W|(?i:the|answer|label|is)\b", "", s)) for s in (before, after))
    if order == "predict-first":
        return Parsed(prediction, reading, lead <= rest)
    opening = find_choice(text, choices, first=True)
    early = opening and opening.start < min(pick.start, 10)
    return Parsed(prediction, reading, lead > rest and not early)


def _end(text: str, pick: Pick, option: str) -> int:
    """In "B. It rained, because ...", the option's text is the answer and no explanation."""
    echo = re.compile(rf"[.):*\]]+[\s*]*{re.escape(option.rstrip('.'))}(?!\w)", re.I)
    found = echo.match(text, pick.end) if pick.by_letter else None
    return found.end() if found else pick.end


def frequencies(samples: Sequence[Parsed | None], options: int) -> dict[str, float] | None:
    counts = Counter(sample.prediction.label for sample in samples if sample)
    if counts.total() < _LEAST_READ * len(samples):
        return None
    return {letter: counts[letter] / counts.total() for letter in CODES[:options]}
