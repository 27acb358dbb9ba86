"""The systems' answers, from a file each or from one long or wide file, as a row a question."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np

from voirdire.audits.pairwise.evidence import A_WINS
from voirdire.audits.ranking import columns
from voirdire.audits.ranking.contexts import answer_field, context_field
from voirdire.audits.ranking.fixtures import pair_name
from voirdire.audits.ranking.forfeits import owed
from voirdire.audits.ranking.naming import LONGEST_NAME, MOST_NAMED
from voirdire.audits.ranking.survey import LABELS, OWING
from voirdire.data.cells import cell_text
from voirdire.data.gold import gold_texts, pair_labels
from voirdire.data.passages import as_passages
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
_CONTEXTS = ("retrieved_contexts", "contexts", "context", "passages", "passage", "documents")
_ABOUT_QUESTIONS = "topic category subject level difficulty source dataset split language turn file"


class Submission(NamedTuple):
    row: int
    case: str
    system: str
    text: str
    context: str


@dataclass(frozen=True)
class Lineup:
    systems: tuple[str, ...]
    # What `RankSurvey` takes for its data.
    rows: list[dict[str, Any]]
    # By role, its column in those rows.
    roles: dict[str, str]
    notes: list[str]


def lineup_of(table: Table, settings: RankSettings) -> Lineup:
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
    owing = _owing(list(cases.values()), names, paired=bool(table.find("model_a")))
    contexts = [_contexts(given, names) for given in cases.values()]
    has_context = any(entry.context for entry in entries)
    differing = sum(map(any, contexts))
    rows = []
    for number, (case, given) in enumerate(cases.items(), 1):
        at = next(iter(given.values())).row
        row: dict[str, Any] = {name: texts[at] for name, texts in own.items()}
        # Where a question goes by its text, that is no id to show.
        row["id"] = str(number) if case.startswith(columns.BY_TEXT) else case
        row |= {answer_field(n): given[s].text if s in given else "" for n, s in enumerate(names)}
        own_contexts = contexts[number - 1]
        shared = "" if any(own_contexts) else next(iter(given.values())).context
        if has_context:
            row[roles.get("context", "context")] = shared
        if differing:
            row |= {context_field(n): text for n, text in enumerate(own_contexts)}
        if any(owing):
            row[OWING] = json.dumps(owing[number - 1])
        if labels:
            named = {pair_name(*k): v for k, v in labels[case].items()}
            row[LABELS] = json.dumps(named)
        rows.append(row)
    return Lineup(names, rows, roles, list(_notes(names, owing, differing)))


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


def _contexts(given: dict[str, Submission], names: Sequence[str]) -> list[str]:
    """Each system's own, or none where they all had the same."""
    differ = len({entry.context for entry in given.values()}) > 1
    return [given[name].context if differ and name in given else "" for name in names]


def _owing(
    cases: Sequence[dict[str, Submission]], names: Sequence[str], *, paired: bool
) -> list[list[str]]:
    """For each question, the systems that lack an answer. In pairs, only those named owe one."""
    listed = np.array([[name in given for name in names] for given in cases])
    answered = np.array([[n in given and bool(given[n].text) for n in names] for given in cases])
    if answered.sum(axis=1).max() < 2:
        raise InputError("No question has the answers of two systems.")
    missing = listed & ~answered
    if not paired:
        missing |= owed(answered)
    return [list(compress(names, row)) for row in missing]


def _notes(names: Sequence[str], owing: Sequence[list[str]], differing: int) -> Iterator[str]:
    yield f"The systems: {enumerated([quoted(name, LONGEST_NAME) for name in names], 'and')}."
    if differing:
        yield (
            f"On {counted(differing, 'question')} the systems' contexts differ, and each answer is "
            "shown with its own."
        )
    if missing := Counter(name for some in owing for name in some).most_common(MOST_NAMED):
        told = [f"{quoted(name, LONGEST_NAME)} to {count:,}" for name, count in missing]
        yield (
            f"Of {counted(len(owing), 'question')}, some lack an answer: "
            f"{enumerated(told, 'and')}. A missing answer loses, with no call."
        )


def _own_contexts(table: Table, stem: str) -> list[str]:
    """From a column such as `context_a` or `bm25_passages`, or else the rows' `context`."""
    if column := _context_column(table, stem):
        table.mapping[f"context.{stem}"] = column
        return [cell_text(as_passages(cell)) for cell in table.columns[column]]
    return table.role("context") or [""] * len(table)


def _context_column(table: Table, stem: str) -> str | None:
    ways = (name for word in _CONTEXTS for name in (f"{word}_{stem}", f"{stem}_{word}"))
    return next((name for name in ways if name in table.columns), None)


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
    contexts = table.role("context") or [""] * len(table)
    texts = _texts(table, "candidate")
    return list(map(Submission, range(len(table)), cases, systems, texts, contexts))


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
    entries: list[Submission] = []
    for names, slot in ((first, "a"), (second, "b")):
        answers = _texts(table, f"answer_{slot}")
        contexts = _own_contexts(table, slot)
        entries += map(Submission, range(len(table)), ids, names, answers, contexts)
    return entries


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
    contexts = {column: _own_contexts(table, _AN_ANSWER.sub("", column)) for column in found}
    return [
        Submission(
            row, ids[row], table.headers.get(column, column), as_text(text), contexts[column][row]
        )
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
    contexts = {_context_column(table, name) for name in others}
    return [name for name in others if name not in known and name not in contexts]
