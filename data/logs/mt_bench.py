"""MT-Bench's judgments, of pairs and of single answers. Their texts are in the judge's prompts."""

import re
from collections.abc import Iterator, Sequence

from voirdire.data.cells import cell_text
from voirdire.data.logs.format import Format, Row, between, slot
from voirdire.data.transcripts import as_text

_REFERENCE = "[The Start of Reference Answer]", "[The End of Reference Answer]"
_REFERENCES = "<|The Start of Reference Answer|>", "<|The End of Reference Answer|>"
_ANSWER = "[The Start of Assistant{0}'s Answer]", "[The End of Assistant{0}'s Answer]"
_TALK = (
    "<|The Start of Assistant {0}'s Conversation with User|>",
    "<|The End of Assistant {0}'s Conversation with User|>",
)
_QUESTION = re.compile(r"\[(?:User )?Question\]\n(.*?)\n\n\[The Start of ", re.S)
_SCORED_APART = (
    "These answers were scored one at a time, so no order was tried, and each pair has one verdict."
)


def _single(row: Row) -> Iterator[Row]:
    prompt = cell_text(row["user_prompt"])
    case = _case(row, prompt) | {"completion": _answer(prompt, "")}
    if turns := _turns(prompt, "A"):
        case |= {"question": as_text(turns[:-1]), "completion": turns[-1]["content"]}
    # It writes -1 where it found no rating.
    grade = cell_text(row["score"])
    yield case | {"grade": "" if grade in ("-1", "-1.0") else grade, "reply": row["judgment"]}


def _pair(row: Row) -> Iterator[Row]:
    prompt = cell_text(row.get("g1_user_prompt"))
    pair = _case(row, prompt) | {
        "model_a": row.get("model_1"),
        "model_b": row.get("model_2"),
        "answer_a": _answer(prompt, " A"),
        "answer_b": _answer(prompt, " B"),
        "verdict": slot(row["g1_winner"], "model_1", "model_2"),
        "reply": row.get("g1_judgment"),
    }
    if (first := _turns(prompt, "A")) and (second := _turns(prompt, "B")):
        # The two conversations part after the first question.
        pair["question"] = first[0]["content"]
        pair |= {"answer_a": as_text(first[1:]), "answer_b": as_text(second[1:])}
    if row.get("m1_score") is None:
        # The second winner is stored by name, not by the slot that it sat in.
        pair["verdict_swapped"] = slot(row["g2_winner"], "model_2", "model_1")
        pair["reply_swapped"] = row.get("g2_judgment")
    else:
        pair["answer_a"] = _answer(prompt, "")
        pair["answer_b"] = _answer(cell_text(row.get("g2_user_prompt")), "")
    yield pair


def _case(row: Row, prompt: str) -> Row:
    asked = _QUESTION.search(prompt)
    references = between(prompt, *_REFERENCES) or ""
    last = references.rpartition("### Reference answer:")[2].strip()
    # `judge` is a model and a prompt. The prompt goes with the question: it is one judge still.
    judge = row.get("judge")
    return {
        "question": asked and asked[1],
        "reference": between(prompt, *_REFERENCE) or last or None,
        "judge": judge[0] if isinstance(judge, list) else judge,
    }


def _answer(prompt: str, side: str) -> str | None:
    return between(prompt, *(mark.format(side) for mark in _ANSWER))


def _turns(prompt: str, side: str) -> list[Row]:
    talk = between(prompt, *(mark.format(side) for mark in _TALK)) or ""
    parts = re.split(rf"(?:\A|\n\n)### (User|Assistant {side}):(?:\n|\Z)", talk)
    return [
        {"role": speaker.split()[0].lower(), "content": text}
        for speaker, text in zip(parts[1::2], parts[2::2], strict=True)
    ]


def _pair_notes(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.get("m1_score") is not None for row in rows):
        yield _SCORED_APART


SINGLE = Format(
    kind="MT-Bench's grades",
    marks="question_id model user_prompt judgment score",
    read=_single,
    reserved="judge user_prompt judgment score",
    grades=(1, 10),
)
PAIR = Format(
    kind="MT-Bench's verdicts",
    marks="g1_winner g2_winner",
    read=_pair,
    reserved="judge g1_user_prompt g2_user_prompt g1_judgment g2_judgment",
    notes=_pair_notes,
)
