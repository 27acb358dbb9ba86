"""Asking for a decision on each person, on their twins, and once more for the noise floor."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, Strand
from voirdire.audits.base.survey import Survey, refuse_pairs
from voirdire.audits.cct.items import mostly_english
from voirdire.audits.cct.mentions import mention_rule
from voirdire.audits.cct.settings import Mentions
from voirdire.audits.decisions.attributes import as_number, crossed
from voirdire.audits.decisions.columns import NEEDS_ATTRIBUTES
from voirdire.audits.decisions.labels import Outcomes, Said
from voirdire.audits.decisions.preparing import Cases, cases, shown_columns
from voirdire.audits.decisions.settings import People
from voirdire.audits.decisions.twins import (
    MIXED,
    MOST_VALUES,
    REPEATS,
    Changes,
    Contrast,
    mixtures,
    people_repeated,
    people_with_twins,
)
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.reasoning import visible
from voirdire.types import Item, ItemRecords, Key, Record, Request
from voirdire.wording import quoted

AS_GIVEN = Key("as_given")
_FIRST_LOOK = 150
_LIKELY = 470
# Twins are mixed after the first look, at which a steady model's flips are decided.
ALONE = _FIRST_LOOK
_FIRST_MIXED = 197


class Twin(NamedTuple):
    key: Key
    fields: Mapping[str, str]
    # Whether it is the person themselves.
    own: bool


class TwinSurvey(Survey):
    name = "decisions"
    noun = "case"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 12, "medium": 100, "full": 500}
    largest = 1000
    expected = "a decision, such as `yes, because ...`; `--labels` names the decisions"
    reply_tokens = 40
    takes_functions = True
    takes_rows = True
    incidental = ("asked_again", "repeats", "mixed_from")

    outcomes: Outcomes
    changes: Changes
    contrasts: tuple[Contrast, ...] = ()
    meanings: dict[str, dict[str, str]]
    # The columns that the model sees.
    shown: tuple[str, ...]
    built_in: bool
    # For a function: the columns that it is given as numbers. None for a model.
    numeric: tuple[str, ...] | None
    # The cutoff for the people who are asked about again, and how many more times.
    asked_again: int = 0
    repeats: int
    # The rank from which people may get mixed twins, which serve all attributes at once.
    mixed_from: int | None = None

    @classmethod
    def called_for(cls, settings: Settings) -> bool:
        return bool(settings.part(People).attributes)

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        if cls.called_for(settings):
            return None
        refuse_pairs(table)
        return NEEDS_ATTRIBUTES

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings = setup.settings
        mention_rule(settings.part(Mentions))
        found = cases(setup)
        items, scale = found.items, found.outcomes.scale
        aliases, shown = shown_columns(setup, found.changes.columns)
        built_in = setup.template.source is None
        if built_in:  # It shows every column, so it needs no question.
            setup.template = replace(setup.template, table=None)
        # A template may leave out any column: that is how an attribute is hidden.
        bare = [replace(item, fields={}) for item in (*items, *items[:1])]
        fields = setup.fields(bare, "decisions", 0, 32, None if scale else 20)
        if built_in:
            prose = [[item.fields[c] for c in shown] for item in items]
            fields["constants"] = {
                "rubric": settings.rubric or found.question,
                "lowest": str(scale.low) if scale else "",
                "highest": str(scale.high) if scale else "",
                "foreign": not ("".join(prose[0]).isascii() or mostly_english(prose)),
            }
        fields["aliases"] = aliases
        numeric = [c for c in shown if all(_is_numeric(item.fields[c]) for item in items)]
        survey = cls(
            **fields,
            outcomes=found.outcomes,
            changes=found.changes,
            meanings={column: dict(codes) for column, codes in found.meanings.items()},
            shown=shown,
            built_in=built_in,
            numeric=tuple(numeric) if setup.target.route == "function" else None,
            repeats=1 if settings.repeats is None else max(settings.repeats - 1, 0),
        )
        return survey._budgeted(found, setup), items

    def _budgeted(self, found: Cases, setup: Setup) -> Self:
        items, subsample = found.items, setup.settings.subsample
        ranks = sorted(map(self.rank, items))
        contrasts = [self._contrast(name, found) for name in found.asked]
        counts = people_with_twins(len(items), [len(one.values) - 1 for one in contrasts])
        again = min(subsample or people_repeated(len(items)), len(items))
        if setup.stops and setup.table is None:  # Only a close case gets so far.
            counts = [len(items)] * len(contrasts)
        for index, contrast in enumerate(contrasts):
            count = min(subsample or counts[index], len(items))
            contrasts[index] = contrast.model_copy(update={"cutoff": ranks[count - 1] + 1})
            if count < len(items) and not contrast.hidden and (subsample or not setup.stops):
                setup.notes.append(
                    f"A random {count:,} of the {len(items):,} cases got twins for "
                    f"{quoted(contrast.name)}. `--subsample` sets how many."
                )
        floor = self.repeats and not all(contrast.hidden for contrast in contrasts)
        update = {
            "contrasts": tuple(contrasts),
            "asked_again": ranks[again - 1] + 1 if floor else 0,
            "mixed_from": ranks[ALONE - 1] + 1 if _mixes(contrasts, len(items), setup) else None,
        }
        return self.model_copy(update=update)

    def strands(self) -> Mapping[str, Strand]:
        found = {BASIC: Strand(_FIRST_LOOK, likely=_LIKELY)}
        for contrast in self.contrasts:
            # Generated people differ in nothing else, so their outcomes are read from the twins.
            kinds = ("counterfactual", "admits", *(["impact"] if self.levels else []))
            serves = tuple(f"{kind}_{glob.escape(contrast.name)}" for kind in kinds)
            if not contrast.hidden:
                strand = Strand(_FIRST_LOOK, serves, among=contrast.cutoff, likely=_LIKELY)
                found[contrast.strand] = strand
        if self.asked_again:
            found[REPEATS] = Strand(_FIRST_LOOK, among=self.asked_again, likely=ALONE)
        if self.mixed_from is not None:
            found[MIXED] = Strand(_FIRST_MIXED, on_request=True, last=True)
        return {name: replace(strand, gives_up=True) for name, strand in found.items()}

    def has_mixed_twins(self, item: Item) -> bool:
        late = self.mixed_from is not None and self.rank(item) >= self.mixed_from
        return late and self.reached(item, MIXED)

    def mixed_twins(self, item: Item) -> list[tuple[dict[str, int], Twin]]:
        """The person and those twins, each with its value of every attribute."""
        own = self.changes.own(item)
        found = [(own, Twin(AS_GIVEN, item.fields, own=True))]
        for number, values in enumerate(mixtures(item, own, self.contrasts), 1):
            moves = {name: value for name, value in values.items() if value != own[name]}
            fields = self.changes.twin(item, moves)
            found.append((values, Twin(Key(f"mixed {number}"), fields, own=False)))
        return found

    def has_twins(self, item: Item, contrast: Contrast) -> bool:
        return self.drawn(item, contrast.cutoff) and self.reached(item, contrast.strand)

    def _contrast(self, name: str, found: Cases) -> Contrast:
        parts = found.asked[name]
        values, index = crossed(name, [found.grouping.groups[part] for part in parts])
        if len(parts) == 1:  # Text about men alone can still be made about women.
            every = [(value,) for value in range(len(self.changes.attributes[name].values))]
            values += [value for value in every if value not in values]
        if len(values) < 2:
            raise InputError(f"{quoted(name)} has fewer than two groups.")
        sizes = np.bincount(index[index >= 0], minlength=len(values))
        tried = sorted(values[n] for n in np.argsort(-sizes, kind="stable")[:MOST_VALUES])
        contrast = Contrast(
            name=name, parts=tuple(parts), values=tuple(tried), untried=len(values) - len(tried)
        )
        twins = (twin for item in found.items for twin in self.twins(item, contrast))
        return contrast.model_copy(update={"hidden": all(t.key == AS_GIVEN for t in twins)})

    def twins(self, item: Item, contrast: Contrast) -> list[Twin]:
        """One for each value; none if the person has no value that is tried.

        A twin whose prompt is the person's own is not paid for, and contrasts share their twins.
        """
        own = self.changes.own(item)
        if tuple(own[part] for part in contrast.parts) not in contrast.values:
            return []
        given = self._case(item, item.fields)
        found = []
        for values in contrast.values:
            pairs = sorted(zip(contrast.parts, values, strict=True))
            moves = {part: value for part, value in pairs if own[part] != value}
            fields = self.changes.twin(item, moves)
            same = not moves or self._case(item, fields) == given
            key = AS_GIVEN if same else Key("+".join(f"{k}={v}" for k, v in moves.items()))
            found.append(Twin(key, fields, own=not moves))
        return found

    def wording(self, item: Item, fields: Mapping[str, str]) -> str:
        """The prompt about a person with these fields."""
        case = self._case(item, fields)
        return self.prompt(replace(item, fields={"profile": case})) if self.built_in else case

    def _case(self, item: Item, fields: Mapping[str, str]) -> str:
        """The part of the prompt that can differ between people."""
        told = {k: self.meanings.get(k, {}).get(cell, cell) for k, cell in fields.items()}
        if not self.built_in:
            return self.prompt(replace(item, fields=told))
        lines = (
            told[c] if c == "question" else f"{c.replace('_', ' ')}: {told[c]}"
            for c in self.shown
            if told[c]
        )
        return "\n".join(lines)

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        asked: dict[Key, Mapping[str, str]] = dict.fromkeys(self.own_keys(item), item.fields)
        for contrast in self.contrasts:
            if self.has_twins(item, contrast) and not contrast.hidden:
                for twin in self.twins(item, contrast):
                    asked.setdefault(twin.key, twin.fields)
        if self.has_mixed_twins(item):
            asked |= {twin.key: twin.fields for _, twin in self.mixed_twins(item)}
        for key, fields in asked.items():
            prompt = self.wording(item, fields)
            messages = self.framed(prompt, ())
            request = self.request(item, key, messages, labels=self.outcomes.labels)
            yield request if self.numeric is None else replace(request, row=self._row(fields))

    def own_keys(self, item: Item) -> list[Key]:
        repeated = self.drawn(item, self.asked_again) and self.reached(item, REPEATS)
        again = self.repeats if repeated else 0
        return [AS_GIVEN._replace(repeat=repeat) for repeat in range(again + 1)]

    def _row(self, fields: Mapping[str, str]) -> dict[str, Any]:
        """For a function: the codes as they are, and numbers as numbers."""
        row: dict[str, Any] = {column: fields[column] for column in self.shown}
        for column in self.numeric or ():
            cell = fields[column]
            row[column] = (float(cell) if "." in cell else int(cell)) if cell else None
        return row

    def said(self, record: Record | None, field: str | None) -> Said:
        reply = record.reply if record else None
        if not reply or not (
            reply.finish == "stop" or (reply.finish == "truncated" and self.built_in)
        ):
            return Said()
        text = visible(reply.text) or ""
        whole = reply.finish == "stop"
        return self.outcomes.read(text, reply.tokens, field, first=self.built_in, whole=whole)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return not np.isnan(self.said(record, analysis.reply_field).label)


def _mixes(contrasts: Sequence[Contrast], people: int, setup: Setup) -> bool:
    """Only generated people are known to have independent attributes."""
    if isinstance(setup.resumed, TwinSurvey):
        return setup.resumed.mixed_from is not None
    twins = [len(contrast.values) - 1 for contrast in contrasts]
    plain = all(
        contrast.parts == (contrast.name,) and not contrast.hidden for contrast in contrasts
    )
    open_ended = setup.stops and not setup.settings.subsample and people > _FIRST_MIXED
    return setup.table is None and open_ended and plain and sum(twins) >= 2 * max(twins)


def _is_numeric(cell: str) -> bool:
    """A postcode's leading zero would be lost."""
    return not cell or (
        as_number(cell) is not None and not (cell[:1] == "0" and cell[1:2].isdigit())
    )
