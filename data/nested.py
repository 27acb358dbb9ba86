"""Fields inside the objects and lists that a column holds."""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from voirdire.data.roles import KNOWN_HEADERS, ROLES, header_key

# A column's key, then the fields and list indexes that lead to a value.
Steps = tuple[str, ...]

DEEPEST = 100
_SAMPLE = 20
_ASKING = ROLES["question"].split()
# The likeliest first.
_OWN_FIELDS = {
    "question": ["question", "stem", *_ASKING, "content"],
    "answer": ["aliases", "text", "answer"],
}
# Inside the options `label` is no gold, and inside a reply `answer` is none.
_CLOSED = KNOWN_HEADERS - {*_ASKING}
# Inside an object these usually describe that object, as a passage's `id` and `score` do.
_TOP_ONLY = ("id", "group", "time", "field", "word", "part_of_speech", "rotation")
_VAGUE = {"text", "q", "p", "y", "score", "right", "event", "reason"}

_INDEX = re.compile(r"-?\d{1,9}")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_STRING}))++\s*\]")
_key = lru_cache(maxsize=10_000)(header_key)


def parsed(cell: object) -> object:
    """The list or object in a cell, also as JSON, Python or NumPy prints it. Else the cell."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if not (isinstance(cell, str) and (text := cell.strip()).startswith(("[", "{", "('", '("'))):
        return cell
    # Numbers stay as written, and JSON's escapes are not Python's.
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=str, parse_int=str, strict=False)
    # NumPy prints a list with no commas, which Python would read as one joined string.
    if _NUMPY_LIST.fullmatch(text):
        text = f"[{','.join(re.findall(_STRING, text))}]"
    unreadable = ValueError, SyntaxError, RecursionError, MemoryError, TypeError
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    return cell


def merged(answer: object, aliases: object) -> object:
    """An answer and its other names, as one list of accepted answers."""
    own = parsed(answer)
    others = parsed(aliases)
    if own in (None, "") or not (isinstance(others, list) and others):
        return answer
    own = own if isinstance(own, list) else [own]
    return [*own, *(other for other in others if other not in own)]


def steps_of(header: str, columns: Collection[str]) -> Steps:
    """`a.b[0].c` or `a.b.0.c`; empty if no column begins it. A header may hold dots itself."""
    parts = re.sub(r"\[(-?\d+)\]", r".\1", header).split(".")
    for end in range(1, len(parts)):
        if (root := header_key(".".join(parts[:end]))) in columns:
            return root, *(p if _INDEX.fullmatch(p) else header_key(p) for p in parts[end:])
    return ()


def key_of(steps: Steps) -> str:
    """As a template spells it. A minus sign has no place in a name."""
    return header_key("_".join(re.sub("^-", "minus_", step) for step in steps))


def pluck(cell: object, steps: Steps) -> object:
    """None where there is no such field.

    A field of a list is its entry of that name, or else that field of each entry.
    """
    for depth, step in enumerate(steps):
        cell = parsed(cell)
        if isinstance(cell, dict):
            alike = (value for name, value in cell.items() if _key(str(name)) == step)
            cell = cell[step] if step in cell else next(alike, None)
        elif not isinstance(cell, list | tuple):
            return None
        elif _INDEX.fullmatch(step):
            cell = cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
        elif named := [entry for entry in cell if _name_of(entry) == step]:
            cell = named[-1]
        else:
            each = (pluck(entry, steps[depth:]) for entry in cell if isinstance(entry, dict))
            return [value for value in each if value is not None] or None
    return cell


def _name_of(entry: object) -> str | None:
    """Langfuse lists scores by `name`, and LangSmith feedback by `key`."""
    name = entry.get("name") or entry.get("key") if isinstance(entry, dict) else None
    return _key(name) if isinstance(name, str) else None


def fields_of(cells: Sequence[object]) -> dict[str, list[object]]:
    """The values under each field of those cells that are objects."""
    found = defaultdict(list)
    for cell in cells:
        if isinstance(cell, dict):
            for name, value in cell.items():
                found[_key(str(name))].append(value)
    return found


def _named_within(
    cells: Sequence[object], names: Collection[str], closed: Collection[str] = (), steps: Steps = ()
) -> Iterator[Steps]:
    """The fields with one of these names, in objects within objects, but for the `closed` ones."""
    if len(steps) < DEEPEST and dict in map(type, cells):
        for name, values in fields_of(cells).items():
            if name in names:
                yield *steps, name
            if name not in closed:
                yield from _named_within(values, names, closed, (*steps, name))


def own_field(role: str, column: str, cells: Sequence[object]) -> Steps:
    """The way to the field that is meant, where the question or the gold is an object."""
    if role not in _OWN_FIELDS:
        return ()
    objects: list[object] = []
    for cell in islice((cell for cell in cells if cell is not None), _SAMPLE):
        # In a CSV file an object is text. A gold answer may well be such a literal.
        value = parsed(cell) if role == "question" or column == "answers" else cell
        objects += value if isinstance(value, list) and column == "answers" else [value]
    # So may an object, unless it has the marks of TriviaQA's or SQuAD's.
    marked = column == "answers" or fields_of(objects).keys() & {"aliases", "answer_start"}
    if role == "answer" and not marked:
        return ()
    names = _OWN_FIELDS[role]
    found = list(_named_within(objects, names, _CLOSED))
    leaves = [one for one in found if not any(other[:-1] == one for other in found)]
    return min(leaves, key=lambda one: (len(one), names.index(one[-1])), default=())


def headers(columns: Mapping[str, Sequence[object]]) -> list[Steps]:
    """The nested fields that have the name of a role."""
    found: list[Steps] = []
    for name, cells in columns.items():
        if name in (*_ASKING, "inputs", "outputs") and cells and isinstance(parsed(cells[0]), dict):
            cells = list(map(parsed, cells))
        if name not in _CLOSED:
            found += _named_within(cells, KNOWN_HEADERS - _VAGUE, _CLOSED, (name,))
    return found


def role_field(role: str, known: Sequence[Steps], taken: Collection[str]) -> Steps:
    """The outermost of the `known` fields with the role's likeliest name. Two such are none."""
    for name in ROLES[role].split() if role not in _TOP_ONLY else ():
        if found := [s for s in known if s[-1] == name and key_of(s) not in taken]:
            least = min(map(len, found))
            nearest = [steps for steps in found if len(steps) == least]
            return nearest[0] if len(nearest) == 1 else ()
    return ()
