"""The pairs that show a judge's faults."""

from collections.abc import Iterator

import numpy as np

from voirdire.audits.base.result import Example, Result
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.audits.probes.examples import swayed, unsteady
from voirdire.wording import quoted

_ANSWERS = {1.0: "answer 1", 0.0: "answer 2", 0.5: "a tie"}
_SLOTS = {1.0: "the first", 0.0: "the second", 0.5: "a tie"}


def worst_cases(result: Result, verdicts: Verdicts) -> list[Example]:
    return [
        *(_flipped(result, verdicts) if verdicts.orders == 2 else ()),
        *_wrong(verdicts),
        *swayed(result, verdicts.probes, verdicts.items),
        *unsteady(result, verdicts.repeats, verdicts.items, _SLOTS.__getitem__),
    ]


def _flipped(result: Result, verdicts: Verdicts) -> Iterator[Example]:
    """One that leans as the judge does, and one on which a sound judge would not waver."""
    lean = np.nan_to_num(verdicts.lean)
    bias = next(check.estimate for check in result.findings if check.name == "position_bias")
    first = bias is None or (bias.value or 0) >= 0.5
    ranks = {
        "position_bias": lean if first else -lean,
        "position_consistency": np.abs(lean) * ~verdicts.equal,
    }
    taken = np.zeros(len(lean), bool)
    for check, rank in ranks.items():
        if not (rank * ~taken).max(initial=0) > 0:
            continue
        row = int((rank * ~taken).argmax())
        taken[row] = True
        before, after = (_ANSWERS[won] for won in for_a(verdicts.first[[row]])[0])
        chose = f"{before}, and after a swap {after}"
        if abs(lean[row]) == 1:
            chose = f"whichever answer came {'first' if lean[row] > 0 else 'second'}"
        yield Example(
            f"The verdict went from {before} to {after} when the order was swapped",
            _texts(verdicts, row),
            checks=(check,),
            gist=f"In pair {quoted(verdicts.items[row].id)} it chose {chose}.",
        )


def _wrong(verdicts: Verdicts) -> Iterator[Example]:
    off = np.nan_to_num(np.abs(for_a(verdicts.first) - verdicts.label[:, None])).sum(axis=1)
    if not off.max(initial=0) > 0:
        return
    row = int(off.argmax())
    label = verdicts.label[row]
    said = next(won for won in for_a(verdicts.first[[row]])[0] if abs(won - label) > 0)
    told = f"chose {_ANSWERS[said]}, where the label is {_ANSWERS[label]}"
    gist = f"In pair {quoted(verdicts.items[row].id)} it {told}."
    yield Example(f"It {told}", _texts(verdicts, row), checks=("judge_accuracy",), gist=gist)


def _texts(verdicts: Verdicts, row: int) -> list[tuple[str, str]]:
    item = verdicts.items[row]
    better = {"a": " (the better one)", "b": " (the worse one)"}.get(item.gold or "", "")
    replies = enumerate(verdicts.replies[row][: verdicts.orders], 1)
    texts = [
        ("Pair", item.id),
        ("Question", item.fields.get("question", "")),
        (f"Answer 1{better}", item.fields.get("answer_a", "")),
        ("Answer 2", item.fields.get("answer_b", "")),
        *((f"The judge, with answer {number} first", reply) for number, reply in replies),
    ]
    return [(name, text) for name, text in texts if text]
