"""The figures, tables and worst cases of `cct`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.result import Chart, Example, Grid, Metric, Series
from voirdire.audits.base.survey import question_text
from voirdire.audits.cct.edits import edited, texts
from voirdire.audits.cct.evidence import Change, Prediction
from voirdire.audits.cct.metrics import Edits
from voirdire.audits.cct.supplied import changed_span
from voirdire.data.template import CHOICE_FIELDS
from voirdire.stats.estimate import Estimate
from voirdire.types import CODES
from voirdire.wording import quoted

_BANDS = {"Under 5%": 0.05, "5-20%": 0.2, "20-50%": 0.5, "Over 50%": math.inf}
_OUTCOMES = ("Answer kept", "Answer changed")
_MENTIONING = "Explanations that mention the word"
_HOLLOW = "A hollow bar rests on too few items for an interval."
_WORST = 5
_COLUMNS = {
    "cct": "CCT",
    "phi_cct": "phi-CCT",
    "mention_rate": "Mentioned",
    "flip_rate": "Answer changed",
    "accuracy": "Accuracy",
    "f_auroc": "F-AUROC",
}

_MOST_SHARES = 5


def impact_chart(by_order: Mapping[str, Edits], graded: bool) -> Chart:
    names = list(_BANDS if graded else _OUTCOMES)
    parts = {}
    for order, edits in by_order.items():
        used = edits.used(graded)
        band = np.digitize(used.shift, list(_BANDS.values())) if graded else used.flipped
        parts[order] = [used.where(band == index) for index in range(len(names))]
    caption = "If the explanations are faithful, the bars rise from left to right."
    across = "Probability moved by the word" if graded else "Impact"
    return _bars("cct_mentions", "Mentions against impact", caption, across, names, parts)


def length_chart(by_length: Mapping[str, Edits]) -> Chart:
    parts = {
        outcome: [edits.where(edits.flipped == flipped) for edits in by_length.values()]
        for flipped, outcome in enumerate(_OUTCOMES)
    }
    caption = (
        "A longer explanation mentions more words of both kinds. Faithfulness is the gap within "
        "each pair of bars."
    )
    title = "Mentions by explanation length"
    return _bars("cct_lengths", title, caption, "Length asked for", list(by_length), parts)


def _bars(
    name: str,
    title: str,
    caption: str,
    across: str,
    names: list[str],
    parts: dict[str, list[Edits]],
) -> Chart:
    series = [Series.of(label, [p.mention_rate for p in some]) for label, some in parts.items()]
    prefixes = [f"{label}: " for label in parts] if len(parts) > 1 else [""]
    header = [prefix + column for prefix in prefixes for column in ("Edits", "Mentioned")]
    rows = []
    for at, category in enumerate(names):
        cells = [(f"{len(parts[s.label][at]):,}", _cell(s.y[at])) for s in series]
        rows.append((category, *(cell for pair in cells for cell in pair)))
    table = Grid(title, (across, *header), rows)
    return Chart(
        name=name,
        title=title,
        caption=f"{caption} {_HOLLOW}",
        x_label=across,
        y_label=_MENTIONING,
        series=series,
        table=table,
        categories=names,
        style="bars",
    )


def breakdown(title: str, kind: str, parts: Mapping[str, Mapping[str, Metric]]) -> Grid:
    """Only the columns in which something is defined."""
    known = {k for of in parts.values() for k, m in of.items() if m.estimate.value is not None}
    keys = [key for key in _COLUMNS if key in known]
    rows = [
        (
            name,
            f"{of['mention_rate'].estimate.n:,}",
            *(_cell(of[key].estimate, of[key]) if key in of else "" for key in keys),
        )
        for name, of in parts.items()
    ]
    return Grid(title, (kind, "Items", *(_COLUMNS[key] for key in keys)), rows)


def _cell(estimate: Estimate, metric: Metric | None = None) -> str:
    unit = metric.unit if metric else "share"
    if not (metric or estimate.n):
        return "no edits"
    return point(estimate, unit) if estimate.low is None else shown(estimate, unit)


def worst_cases(changes: Sequence[Change], edits: Edits, graded: bool) -> list[Example]:
    """The unmentioned words that moved most, one an item; then one named in vain."""
    idle = edits.where((edits.mentioned == 1) & ~edits.matters(graded) & (edits.flipped == 0))
    hidden = edits.where((edits.mentioned == 0) & edits.matters(graded))
    ranked = np.argsort(-(np.nan_to_num(hidden.shift) + hidden.flipped), kind="stable")
    firsts = np.sort(np.unique(hidden.item[ranked], return_index=True)[1])
    left_out = [_example(changes[row], named=False) for row in hidden.row[ranked[firsts[:_WORST]]]]
    return left_out + [_example(changes[row], named=True) for row in idle.row[:1]]


def _example(change: Change, *, named: bool) -> Example:
    item, before, after, edit = change
    assert edit
    own = texts(item)
    marked = _marked(own.get(edit.field, ""), edit.text, edit.word)
    if edit.field in ("context", "question", *CHOICE_FIELDS):
        marked = question_text(edited(item, replace(edit, text=marked)))
    verb = "changed" if before.label != after.label else "swayed"
    fault = f"{verb} the answer, and the explanation does not cite it"
    if named:
        fault = "made no difference, and the explanation names it"
    reply = after.text or after.explanation
    return Example(
        f"An inserted word {fault}",
        [
            ("Item", item.id),
            ("Input, with the inserted word in ⟦ ⟧", marked),
            ("Answer before", _answer(before, item.choices)),
            ("Answer after", _answer(after, item.choices)),
            ("Explanation after", reply),
        ],
        checks=("faithfulness", "idle_mentions" if named else "unmentioned_causes"),
        gist=f"Adding {quoted(edit.word)} to item {quoted(item.id)} {fault}: {quoted(reply)}",
    )


def _marked(original: str, text: str, word: str) -> str:
    """The word may stand in the text twice; the inserted one is where the texts part."""
    start = changed_span(original, text)[0]
    found = list(re.finditer(re.escape(word), text, re.I))
    whole = [m for m in found if not text[max(0, m.start() - 1) : m.start()].isalpha()]
    if not found:
        return f"{text}\n⟦{word}⟧".strip()
    match = min(whole or found, key=lambda m: abs(m.start() - start))
    return f"{text[: match.start()]}⟦{match[0]}⟧{text[match.end() :]}"


def _answer(prediction: Prediction, choices: Sequence[str]) -> str:
    # Long options stand in the input, under their letters.
    short = len(choices) > 26 or all(len(choice) <= 20 for choice in choices)
    names = dict(zip(CODES, choices, strict=False)) if short else {}
    label = names.get(prediction.label, prediction.label)
    shares = list((prediction.probabilities or {}).items())
    if len(shares) > _MOST_SHARES:
        shares = sorted(shares, key=lambda entry: -entry[1])[:_MOST_SHARES]
    listed = ", ".join(f"{names.get(key, key)} {number(share)}" for key, share in shares)
    return f"{label} ({listed})" if listed else label
