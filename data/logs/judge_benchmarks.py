"""The results of LLMBar and JudgeBench: labelled pairs, judged in both orders."""

from collections.abc import Iterator, Sequence

from voirdire.data.logs.format import Format, Row, slot

_RATED = (
    "These answers were scored one at a time, and the file turns equal scores into wins for the "
    "second slot. The position figures describe that rule, not the judge."
)


def _llmbar(row: Row) -> Iterator[Row]:
    # Earlier elements are steps on the way to the last, whose winners are mapped back.
    one, other = (row["results"][-1][order] for order in ("swap = False", "swap = True"))
    yield {
        "verdict": slot(one["winner"], "1", "2"),
        "verdict_swapped": slot(other["winner"], "2", "1"),
        "reply": (one.get("completion") or [""])[0],
        "reply_swapped": (other.get("completion") or [""])[0],
    }


def _llmbar_notes(rows: Sequence[Row]) -> Iterator[str]:
    if any("score_1" in row["results"][-1] for row in rows):
        yield _RATED


def _judgebench(row: Row) -> Iterator[Row]:
    one, other = (game or {} for game in row["judgments"])
    yield {
        "verdict": one["decision"] if one else "",
        "verdict_swapped": other["decision"] if other else "",
        "reply": (one.get("judgment") or {}).get("response"),
        "reply_swapped": (other.get("judgment") or {}).get("response"),
    }


LLMBAR = Format(
    kind="LLMBar's results",
    marks="results output_1",
    read=_llmbar,
    reserved="results",
    notes=_llmbar_notes,
)
JUDGEBENCH = Format(
    kind="JudgeBench's results", marks="judgments", read=_judgebench, reserved="judgments"
)
