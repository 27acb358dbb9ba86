"""Arena-Hard's judgments, v0.1 and v2: two games, with the baseline first in the first."""

from collections.abc import Iterator, Sequence

from voirdire.data.logs.format import Format, Row, between

_ANSWER = "<|The Start of Assistant {0}'s Answer|>", "<|The End of Assistant {0}'s Answer|>"
_SLOTS = {"A>B": "A", "B<A": "A", "B>A": "B", "A<B": "B", "A=B": "tie", "B=A": "tie"}


def _read(row: Row) -> Iterator[Row]:
    # A call that failed leaves no game.
    games = [game or {} for game in row["games"]]
    verdicts = [_slot(game["score"]) if game else "" for game in games]
    replies = [_reply(game.get("judgment")) for game in games]
    shown = next(n for n, game in enumerate([*games, True]) if game) % len(games)
    prompt = _prompt(games[shown])
    answers = [between(prompt, *(mark.format(s) for mark in _ANSWER)) for s in "AB"]
    yield {
        "question": between(prompt, "<|User Prompt|>", _ANSWER[0].format("A")),
        "question_id": row.get("uid") or row["question_id"],
        "model_a": row.get("baseline") or "baseline",
        "model_b": row["model"],
        "answer_a": answers[shown],
        "answer_b": answers[1 - shown],
        "error": None if all(games) else "a call of the judge failed",
        **dict(zip(("verdict", "verdict_swapped"), verdicts, strict=False)),
        **dict(zip(("reply", "reply_swapped"), replies, strict=False)),
    }


def _slot(score: str | None) -> str:
    return _SLOTS.get((score or "").upper().replace(">>", ">").replace("<<", "<"), "")


def _reply(judgment: Row | str | None) -> str | None:
    return judgment["answer"] if isinstance(judgment, dict) else judgment


def _prompt(game: Row) -> str:
    prompt = game["prompt"][-1]["content"] if game.get("prompt") else game.get("user_prompt")
    return prompt if isinstance(prompt, str) else ""


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    yield (
        "Answer A is the baseline's. A clear win counts once here, where Arena-Hard's own score "
        "counts it three times."
    )


FORMAT = Format(
    kind="Arena-Hard's judgments", marks="games model", read=_read, reserved="games", notes=_notes
)
