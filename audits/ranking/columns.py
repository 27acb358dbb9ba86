"""Which system gave each row's answer, and to which question."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from voirdire.data.logs.cases import question_ids
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.verdicts import slot_named
from voirdire.wording import quoted

MOST_SYSTEMS = 500
# Opens the key of a case that has no id. No cell begins with a space.
BY_TEXT = " "


def systems_of(table: Table) -> list[str] | None:
    """By the `model` column, or else by the files. None if neither tells two systems apart."""
    if len(set(table.role("model") or ())) > 1:
        return table.role("model", filled=True)
    table.mapping.pop("model", None)
    if len(set(table.origins)) < 2:
        return None
    names = {file: str(PurePath(file).with_suffix("")) for file in set(table.origins)}
    return [
        names[file] if len(set(names.values())) == len(names) else file for file in table.origins
    ]


def cases_of(table: Table, systems: Sequence[str]) -> list[str]:
    """For each row, what it shares with the other systems' answers to the same thing."""
    ways = [ids] if (ids := question_ids(table) or table.role("id", filled=True)) else []
    if asked := _asked(table, systems):
        ways.append([BY_TEXT + text for text in asked])
    else:
        seen: Counter[str] = Counter()
        places = []
        for system in systems:
            seen[system] += 1
            places.append(str(seen[system]))
        # Rows can be matched by their order only if none is missing.
        ways += [places] if len(set(seen.values())) == 1 else []
    turns = table.texts("turn") if "turn" in table.columns else None
    for keys in ways:
        # Ids that number the rows, and not the questions, are shared by no two systems.
        if len(set(zip(keys, systems, strict=True))) > len(set(keys)):
            return list(map("/".join, zip(keys, turns, strict=True))) if turns else keys
    raise InputError(
        f"No two systems in {quoted(table.name, 200)} share a question. Name the column that "
        "tells the questions apart with `--column id=HEADER` or `--column question=HEADER`."
    )


def _asked(table: Table, systems: Sequence[str]) -> list[str] | None:
    """A context is what the system retrieved, unless one system has the question with several."""
    questions = table.role("question")
    contexts = table.role("context")
    if not (questions and contexts):
        return questions or contexts
    distinct = set(zip(questions, systems, contexts, strict=True))
    times = Counter((question, system) for question, system, _ in distinct)
    general = {question for (question, _), count in times.items() if count > 1}
    return [
        f"{question}\n{context}" if question in general else question
        for question, context in zip(questions, contexts, strict=True)
    ]


def check_count(names: Sequence[str]) -> None:
    if len(names) > MOST_SYSTEMS:
        raise InputError(
            f"{len(names):,} systems, such as {quoted(names[0])}, are over the limit of "
            f"{MOST_SYSTEMS}. Name their column with `--column model=HEADER`."
        )


def sides_of(table: Table) -> tuple[list[str], list[str]]:
    """The two systems of each pair."""
    first, second = (
        table.role(r, required=True, filled=True) or [] for r in ("model_a", "model_b")
    )
    return first, second


def winners_as_slots(table: Table, column: str, sides: tuple[list[str], list[str]]) -> None:
    """Where a column gives the winner by its name."""
    rows = list(zip(table.texts(column), *sides, strict=True))
    names = {*sides[0], *sides[1]}
    # A verdict of A means the slot, whatever the systems are called.
    if "verdict" in column and any(map(slot_named, names)):
        return
    # Systems may be called A, B and C. A word that names neither of its pair is then a slot.
    if all(text in pair or text not in names for text, *pair in rows):
        table.columns[column] = ["A" if w == a else "B" if w == b else w for w, a, b in rows]
