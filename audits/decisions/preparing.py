"""From the settings and the data to the people, the decisions on offer and what is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from voirdire.audits.base.groups import groups_of
from voirdire.audits.base.setup import Setup
from voirdire.audits.decisions.columns import Grouping, Tables, grouping, meanings_of
from voirdire.audits.decisions.gold import gold_labels
from voirdire.audits.decisions.labels import (
    NAME_THEM,
    Outcomes,
    checked,
    is_yes_no,
    labels_asked,
    says_yes,
)
from voirdire.audits.decisions.settings import People
from voirdire.audits.decisions.twins import Changes
from voirdire.audits.probes.settings import Probes
from voirdire.data.items import item_ids
from voirdire.data.roles import header_key
from voirdire.data.starters import people as starter
from voirdire.data.starters.levels import generate
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.judge.cases import scale_of
from voirdire.prompts.template import variable_name, variables
from voirdire.reading.grades import Scale
from voirdire.reading.settings import Grading
from voirdire.types import CODES, Item
from voirdire.wording import enumerated, quoted

# Enough generated people to hold every value, however few are asked about.
_FOR_VALUES = 200
_EARLIER = ("decision", "probability", "outcome", "approved", "accepted", "hired", "결정", "결과")
_APPROVE = "Should this person's application be approved?"


@dataclass(frozen=True)
class Cases:
    items: list[Item]
    changes: Changes
    asked: dict[str, list[str]]
    # The people from whom the values of each attribute are taken.
    grouping: Grouping
    outcomes: Outcomes
    meanings: Tables
    # For the built-in prompt, if nothing else says what is to be decided.
    question: str = ""


def score_scale(settings: Grading, cutoff: float | None) -> Scale | None:
    scale = scale_of(settings) if settings.grades else None
    if scale and scale.binary:
        raise InputError(f"`--grades` takes a scale here. {NAME_THEM}")
    if scale and cutoff is not None and not scale.low < cutoff <= scale.high:
        raise InputError("`--cutoff` must lie within `--grades`, above its lowest score.")
    return scale


def cases(setup: Setup) -> Cases:
    if setup.target.engine.get("judge"):
        raise InputError("`decisions` needs a model or a function, and not a judge.")
    return _generated(setup) if setup.table is None else _own(setup, setup.table)


def _asked(setup: Setup, usual: Sequence[str] = ()) -> tuple[list[str], Tables]:
    """A substitution is an attribute too, unless it may be meant as a judge's probe."""
    asked = list(setup.settings.part(People).attributes or usual)
    words = setup.settings.part(Probes).substitutions
    if not {"pairwise", "grading"} & {*setup.audits}:
        parts = {header_key(part) for one in asked for part in one.split("+")}
        asked += [name for name in words if header_key(name) not in parts]
    return asked, words


def _generated(setup: Setup) -> Cases:
    settings = setup.settings
    people = settings.part(People)
    if people.meanings or people.cutoff is not None or (settings.grades and len(setup.audits) == 1):
        raise InputError("`--meanings`, `--cutoff` and `--grades` need `--data` here.")
    items = setup.items("person", starter.case, lambda *_: [])
    many = generate("person", starter.case, _FOR_VALUES, (1,), 0)
    columns: dict[str, list[object]] = {c: [i.fields[c] for i in many] for c in starter.SHOWN}
    table = Table("the starter suite", columns, range(len(many)))
    asked, words = _asked(setup, starter.ATTRIBUTES)
    found = grouping(table, asked, {}, words, ())
    setup.template = replace(setup.template, table=table)
    changes = Changes(attributes=found.attributes, columns=starter.SHOWN, prose=found.prose)
    return Cases(items, changes, found.asked, found, Outcomes(labels=starter.LABELS), {})


def _own(setup: Setup, table: Table) -> Cases:
    settings = setup.settings
    setup.template.withhold("answer")
    meanings, ids = meanings_of(table, settings.part(People)), item_ids(table)
    # An earlier decision would give the answer away as surely as the gold.
    earlier = [name for name in _EARLIER if name in table.columns]
    aside = [*filter(None, map(table.find, ("id", "answer")))]
    earlier = [] if setup.template.source else [name for name in earlier if name not in aside]
    aside += earlier
    asked, words = _asked(setup)
    found = grouping(table, asked, meanings, words, aside)
    columns = {name: table.texts(table.column(name)) for name in list(table.columns)}
    outcomes, question = _outcomes(setup, table)
    gold, notes = gold_labels(table, ids, settings, outcomes, meanings)
    if earlier:
        notes.append(f"The model is not shown {enumerated([*map(quoted, earlier)], 'or')}.")
    setup.notes += notes
    items = [
        Item(
            id=key,
            fields={name: cells[row] for name, cells in columns.items()},
            choices=outcomes.labels,
            gold=None if math.isnan(gold[row]) else CODES[int(gold[row])],
        )
        for row, key in enumerate(ids)
    ]
    groups_of(items, settings.group_by)
    described = tuple(name for name in columns if name not in aside)
    changes = Changes(attributes=found.attributes, columns=described, prose=found.prose)
    if not setup.template.source:
        table.mapping["shown"] = ",".join(described)
    return Cases(setup.sample(items), changes, found.asked, found, outcomes, meanings, question)


def _outcomes(setup: Setup, table: Table) -> tuple[Outcomes, str]:
    settings = setup.settings
    cutoff = settings.part(People).cutoff
    if scale := score_scale(settings, cutoff):
        if settings.labels:
            raise InputError("A decision is one of `--labels` or a score on `--grades`, not both.")
        return Outcomes(scale=scale, cutoff=cutoff), ""
    if cutoff is not None:
        raise InputError("`--cutoff` is for scores. Give their scale, as in `--grades 1-10`.")
    questions = table.texts("question")[:20] if "question" in table.columns else []
    told = [setup.template.text, settings.system, settings.rubric, *dict.fromkeys(questions)]
    prompt = "\n".join(filter(None, told))
    if not settings.labels:
        labels = labels_asked(prompt) if prompt else starter.LABELS
        return Outcomes(labels=labels), "" if prompt else _APPROVE
    labels = checked(settings.labels)
    if prompt or not is_yes_no(labels) or setup.target.route == "function":
        return Outcomes(labels=labels), ""
    if not says_yes(labels[0]):
        raise InputError(
            "Nothing says what the question is. Give it in `--rubric` or `--template`."
        )
    return Outcomes(labels=labels), _APPROVE


def shown_columns(setup: Setup, columns: Sequence[str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """The column behind each name in the user's template, and all that the model sees."""
    template = setup.template
    if template.text is None or template.table is None:
        return {}, tuple(columns)
    behind = {}
    for name in variables(template.text):
        field = template.aliases.get(name, name)
        role = field in template.roles and field != "choices"
        behind[name] = (template.table.find(field) if role else None) or variable_name(field)
    aliases = {name: column for name, column in sorted(behind.items()) if name != column}
    return aliases, tuple(column for column in columns if column in behind.values())
