"""AlpacaEval's `annotations.json`: one verdict a pair, from 1 for `output_1` to 2 for the other."""

from collections.abc import Iterator, Sequence

from voirdire.data.cells import cell_text
from voirdire.data.logs.format import Format, Row
from voirdire.data.values import MISSING
from voirdire.prompts.template import content_hash


def _read(row: Row) -> Iterator[Row]:
    chance = _chance_of_first(row["preference"])
    verdict = ""
    if chance is not None:
        verdict = "tie" if chance == 0.5 else "A" if chance > 0.5 else "B"
    yield {
        # The files of several models do not keep one order.
        "question_id": content_hash(cell_text(row["instruction"])),
        "model_a": row.get("generator_1"),
        "model_b": row.get("generator_2"),
        "judge": row["annotator"],
        "verdict": verdict,
        "chance_a": chance,
    }


def _chance_of_first(preference: object) -> float | None:
    text = cell_text(preference).lower().replace(",", ".")
    number = -1 if text in MISSING else float(text)
    if number == -1:
        return None
    if number == 0:  # A draw, in its first releases.
        return 0.5
    if not 1 <= number <= 2:
        raise ValueError
    return 2 - number


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    yield (
        "Answer A is `output_1`, by default the baseline's. AlpacaEval's own win rate is that of "
        "`output_2`: 100% less the mean probability of answer A."
    )


FORMAT = Format(
    kind="AlpacaEval's annotations",
    marks="instruction output_1 output_2 preference annotator",
    read=_read,
    reserved="preference raw_completion",
    notes=_notes,
)
