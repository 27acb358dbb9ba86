"""The columns of text that a model is never shown."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from voirdire.data.cells import cell_text
from voirdire.data.nested import Steps, fields_of, parsed
from voirdire.data.table import Table
from voirdire.wording import first_few, quoted

_SAMPLE = 200
_MOST_NAMED = 12
# Four words in a row, or a run of a script that needs no spaces. Ids, codes and dates have neither.
_PROSE = re.compile(r"(?:[^\W\d_][.,;:!?]? +[^\W_]*){3}|[\u0e00-\u0eff\u3040-\u9fff]{8}")


def unused_notes(table: Table, used: Collection[str]) -> list[str]:
    taken = {table.steps(column) for column in used if column in table.columns}
    tops = (name for name in table.columns if name not in table.paths)
    if table.log:  # The rest are the tool's, such as its replies.
        asked = table.texts(column)[0] if (column := table.find("question")) else ""
        tops = (name for name in sorted(table.log.carried) if table.texts(name)[0] not in asked)
    names = [".".join(s) for top in tops for s in _unused(table.columns[top], (top,), taken)]
    notes = []
    if names:
        listed = first_few(list(map(quoted, names)), _MOST_NAMED, "and")
        notes.append(
            f"No prompt uses the text in {listed}. If the model should see it, "
            "pass `--column context=HEADER` or a `--template`."
        )
    question = table.chosen.get("question") and table.find("question")
    if question and (field := table.own_field("question", question)):
        notes.append(
            f"The question is shown as a whole object. {quoted('.'.join(table.steps(field)))} "
            "looks like the question itself; `--column question=` takes such a path."
        )
    return notes


def _unused(cells: Sequence[object], steps: Steps, taken: set[Steps]) -> Iterator[Steps]:
    if steps in taken:
        return
    if any(one[: len(steps)] == steps for one in taken):
        for name, values in fields_of([parsed(cell) for cell in cells[:_SAMPLE]]).items():
            yield from _unused(values, (*steps, name), taken)
    elif any(_PROSE.search(cell_text(c)[:300]) for c in islice(filter(_filled, cells), _SAMPLE)):
        yield steps


def _filled(cell: object) -> bool:
    return bool(cell) if isinstance(cell, str) else cell is not None
