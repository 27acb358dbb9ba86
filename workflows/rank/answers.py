"""The systems' answers, from a file each or from one long or wide file, as a row a question."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

from voirdire.audits.pairwise.evidence import A_WINS
from voirdire.audits.ranking import columns
from voirdire.audits.ranking.fixtures import pair_name
from voirdire.audits.ranking.survey import LABELS, answer_field
from voirdire.data.gold import gold_texts, pair_labels
from voirdire.data.roles import KNOWN_HEADERS, ROLES, header_key
from voirdire.data.table import Table
from voirdire.data.transcripts import as_text
from voirdire.data.values import MISSING
from voirdire.errors import InputError
from voirdire.reading.grades import Scale
from voirdire.wording import counted, enumerated, quoted
from voirdire.workflows.rank.settings import RankSettings

_SHOWN = ("question", "context", "reference", "rubric", "group")
_AN_ANSWER = re.compile(r"^(?:answer|response|output|completion)_|_(?:answer|response|output)$")
_ABOUT_QUESTIONS = "topic category subject level difficulty source dataset split language turn file"


class Submission(NamedTuple):
    row: int
    case: str
    system: str
    text: str


@dataclass(frozen=True)
class Lineup:
    systems: tuple[str, ...]
    # What `RankSurvey` takes for its data.
    rows: list[dict[str, Any]]
    # By role, its column in those rows.
    roles: dict[str, str]
    notes: list[str]


def answers_in(table: Table, settings: RankSettings) -> Lineup:
    labels: defaultdict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    if table.find("model_a"):
        entries = _of_pairs(table, settings, labels)
    elif len(table.find_all("candidate")) < 2 and (systems := columns.systems_of(table)):
        entries = _of_long(table, systems, settings, labels)
    else:
        entries = _of_wide(table, settings)
    names = tuple(sorted({entry.system for entry in entries}))
    columns.check_count(names)
    shown = {role: texts for role in _SHOWN if (texts := table.role(role))}
    cases: defaultdict[str, dict[str, Submission]] = defaultdict(dict)
    for entry in entries:
        first = next(iter(cases[entry.case].values()), entry)
        if cases[entry.case].setdefault(entry.system, entry).text != entry.text:
            table.reject(entry.row, f"{quoted(entry.system)} has answered this question before.")
        elif "question" in shown and shown["question"][first.row] != shown["question"][entry.row]:
            table.reject(entry.row, f"id {quoted(entry.case)} is that of another question too.")
    used = {column for listed in table.mapping.values() for column in listed.split(",")}
    own = _of_questions(table, list(cases.values()), used)
    # A template may call a role by its own header.
    roles = {role: table.mapping[role] for role in shown if table.mapping[role] in table.headers}
    own |= {roles.get(role, role): texts for role, texts in shown.items()}
    rows = []
    for number, (case, given) in enumerate(cases.items(), 1):
        at = next(iter(given.values())).row
        row: dict[str, Any] = {name: texts[at] for name, texts in own.items()}
        # Where a question goes by its text, that is no id to show.
        row["id"] = str(number) if case.startswith(columns.BY_TEXT) else case
        row |= {answer_field(n): given[s].text if s in given else "" for n, s in enumerate(names)}
        if labels:
            named = {pair_name(*k): v for k, v in labels[case].items()}
            row[LABELS] = json.dumps(named)
        rows.append(row)
    return Lineup(names, rows, roles, list(_notes(names, rows)))


def _of_questions(
    table: Table, cases: Sequence[dict[str, Submission]], used: set[str]
) -> dict[str, list[str]]:
    """The other columns that say the same on all rows of a question, for templates and groups."""
    rows = [{entry.row for entry in given.values()} for given in cases]
    found = {n: table.texts(n) for n in table.columns if n not in used | table.reserved | {"file"}}
    return {
        name: texts
        for name, texts in found.items()
        if all(len({texts[row] for row in some}) == 1 for some in rows)
    }


def _notes(names: Sequence[str], rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    answered = [[bool(row[answer_field(n)]) for n in range(len(names))] for row in rows]
    if not any(sum(some) > 1 for some in answered):
        raise InputError("No question has the answers of two systems.")
    yield f"The systems: {enumerated([quoted(name, 40) for name in names], 'and')}."
    missing = Counter(
        name for some in answered for name, has in zip(names, some, strict=True) if not has
    )
    if missing:
        told = [f"{quoted(name, 40)} to {count:,}" for name, count in missing.most_common(8)]
        yield (
            f"Of {counted(len(rows), 'question')}, some lack an answer: {enumerated(told, 'and')}. "
            "A system is judged only where it answered, so a missing answer costs it nothing."
        )


def _texts(table: Table, role: str) -> list[str]:
    return list(map(as_text, table.role(role, required=True) or []))


def _of_long(
    table: Table,
    systems: list[str],
    settings: RankSettings,
    labels: defaultdict[str, dict[tuple[str, str], float]],
) -> list[Submission]:
    """A label is of one answer, and of two labelled answers the higher is the better."""
    if not table.find("candidate") and (
        column := table.find("response") or table.find("prediction")
    ):
        table.chosen = {**table.chosen, "candidate": column}
    cases = columns.cases_of(table, systems)
    marks: defaultdict[str, dict[str, float]] = defaultdict(dict)
    settings.refuse("gold", why="the answers to a question share its id. Use a `label` column")
    for row, text in enumerate(table.role("label") or ()):
        mark = Scale().step(text)
        if (mark := Scale(0, 100).step(text) if mark is None else mark) is not None:
            marks[cases[row]][systems[row]] = mark
        elif text.casefold() not in MISSING:
            table.reject(row, f"the label {quoted(text)} is no grade, nor pass or fail.")
    for case, of in marks.items():
        for one, other in combinations(sorted(of), 2):
            labels[case][one, other] = 0.5 if of[one] == of[other] else float(of[one] > of[other])
    return list(map(Submission, range(len(table)), cases, systems, _texts(table, "candidate")))


def _of_pairs(
    table: Table, settings: RankSettings, labels: defaultdict[str, dict[tuple[str, str], float]]
) -> list[Submission]:
    first, second = columns.sides_of(table)
    ids = columns.cases_of(table.take([*range(len(table))] * 2), first + second)[: len(table)]
    if column := table.find("label"):
        columns.winners_as_slots(table, column, (first, second))
    texts = gold_texts(table, "label", ids, settings) or []
    for row, label in enumerate(pair_labels(table, texts, settings.labels)):
        if label and first[row] != second[row]:
            one, other = sorted((first[row], second[row]))
            labels[ids[row]][one, other] = A_WINS[label] if one == first[row] else 1 - A_WINS[label]
    for role in ("id", "verdict", "verdict_swapped"):
        table.role(role)  # So that they are no columns of the question.
    sides = zip((first, second), ("answer_a", "answer_b"), strict=True)
    rows = range(len(table))
    return [
        e for names, role in sides for e in map(Submission, rows, ids, names, _texts(table, role))
    ]


def _of_wide(table: Table, settings: RankSettings) -> list[Submission]:
    settings.refuse("gold", "labels", why="a label needs a row for each answer, or for each pair")
    found = (
        table.find_all("candidate")
        if "candidate" in table.chosen
        else _answer_columns(table, settings)
    )
    if len(found) < 2:
        raise InputError(
            f"{quoted(table.name, 200)} has the answers of one system. Give a file for each; or "
            "name their column with `--column model=HEADER`, or a column for each with "
            "`--column candidate=A,B,C`."
        )
    table.mapping["candidate"] = ",".join(found)
    ids = table.role("id", filled=True) or list(map(str, table.numbers))
    return [
        Submission(row, ids[row], table.headers.get(column, column), as_text(text))
        for column in found
        for row, text in enumerate(table.texts(column))
    ]


def _answer_columns(table: Table, settings: RankSettings) -> list[str]:
    """Those that are named as answers, or else all that have no other meaning."""
    taken = {*map(table.find, ("id", *_SHOWN)), *map(header_key, settings.group_by)}
    others = [name for name in table.headers if name not in taken]
    named = [
        name for name in others if _AN_ANSWER.search(name) and name not in ROLES["answer"].split()
    ]
    if len(named) > 1:
        return named
    known = KNOWN_HEADERS | set(_ABOUT_QUESTIONS.split())
    return [name for name in others if name not in known]
