"""`chosen` and `rejected` answers: texts, lists of messages, or Anthropic's HH transcripts."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from voirdire.data.cells import cell_text
from voirdire.data.logs.format import Format, Row
from voirdire.data.nested import parsed
from voirdire.data.transcripts import as_text, is_conversation
from voirdire.prompts.template import content_hash

_TURN = re.compile(r"(?:\A|\n\n)(Human|Assistant): ?")
_FLAGS = ("", "0", "1", "true", "false")
_ROLES = {"Human": "user", "Assistant": "assistant"}


def _no_flags(rows: Sequence[Row]) -> Row:
    if all(
        cell_text(row[name]).lower() in _FLAGS for row in rows for name in ("chosen", "rejected")
    ):
        raise ValueError
    return {}


def _read(row: Row) -> Iterator[Row]:
    chosen, rejected = _turns(row["chosen"]), _turns(row["rejected"])
    # The last turn is an answer even where the two are the same.
    both = zip(chosen[:-1], rejected[:-1], strict=False)
    shared = [one for one, _ in takewhile(lambda turns: turns[0] == turns[1], both)]
    earlier = shared or row.get("conversations")
    texts = [_text(turns[len(shared) :]) for turns in (chosen, rejected)]
    models = [row.get("chosen_model"), row.get("rejected_model")]
    # By the texts alone, so that a pair keeps its order when other rows come and go.
    first = int(content_hash("\n".join(texts)), 16) % 2
    yield {
        "question": _text(earlier) if earlier else row.get("prompt"),
        "model_a": models[first],
        "model_b": models[1 - first],
        "answer_a": texts[first],
        "answer_b": texts[1 - first],
        "label": "tie" if texts[0] == texts[1] else "ab"[first],
    }


def _turns(cell: Any) -> list[Any]:
    if cell is None:
        raise TypeError
    listed = parsed(cell)
    listed = [listed] if isinstance(listed, dict) else listed
    if isinstance(listed, list) and is_conversation(listed):
        return listed
    text = cell_text(cell)
    before, *parts = _TURN.split(text)
    if before or len(parts) < 4:
        return [{"role": "assistant", "content": text}]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [{"role": _ROLES[speaker], "content": said} for speaker, said in pairs]


def _text(turns: list[Any]) -> str:
    """One turn goes without its speaker."""
    text = as_text(turns)
    return cell_text(text.partition("] ")[2] if len(turns) == 1 else text)


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    yield "The chosen answer is the label. It is answer A in about half the pairs, drawn by lot."


FORMAT = Format(
    kind="a file of chosen and rejected answers",
    marks="chosen rejected",
    read=_read,
    reserved="chosen rejected label",
    shared=_no_flags,
    notes=_notes,
)
