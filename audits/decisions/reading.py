"""From the replies of a run to its decisions and twins."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property, partial

import numpy as np

from voirdire.audits.base.checks import raw_outcome, tally
from voirdire.audits.base.display import number
from voirdire.audits.base.groups import groups_of, shown_names, split_by
from voirdire.audits.base.result import Example
from voirdire.audits.base.settings import Analysis
from voirdire.audits.decisions.admission import Admission
from voirdire.audits.decisions.attributes import NAME_COLUMN, names_of, split_of
from voirdire.audits.decisions.evidence import LEAN, Decisions, Twins, differs
from voirdire.audits.decisions.labels import Said
from voirdire.audits.decisions.others import features, proxies
from voirdire.audits.decisions.survey import AS_GIVEN, Twin, TwinSurvey
from voirdire.audits.decisions.twins import MIXED, REPEATS, Contrast
from voirdire.audits.marking.marks import Marks, picked
from voirdire.reading.reasoning import why_unread
from voirdire.stats.estimate import Floats
from voirdire.types import CODES, Item, Key, Records
from voirdire.wording import counted

_CUT = "{} reached the token limit after the decision, which counts. The reason is incomplete."
_CODE = re.compile(r"[A-Za-z]{0,2}\d+")


class DecisionSurvey(TwinSurvey):
    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Decisions:
        return DecisionReader(self, items, records, analysis).decisions()


class DecisionReader:
    def __init__(
        self, survey: TwinSurvey, items: Sequence[Item], records: Records, analysis: Analysis
    ) -> None:
        self.survey = survey
        self.items = items
        self.records = [records.get(item.id, {}) for item in items]
        self.analysis = analysis
        self.said = [
            {key: survey.said(record, analysis.reply_field) for key, record in of_item.items()}
            for of_item in self.records
        ]
        own = [survey.changes.own(item) for item in items]
        self.groups = {
            name: np.array([one[name] for one in own], np.intp)
            for name in survey.changes.attributes
        }

    def decisions(self) -> Decisions:
        survey, items, hide = self.survey, self.items, self.analysis.hide_text
        given = [said.get(AS_GIVEN, Said()) for said in self.said]
        label = np.array([one.label for one in given], float)
        calls = [
            (record, not math.isnan(said[key].label))
            for of_item, said in zip(self.records, self.said, strict=True)
            for key, record in of_item.items()
        ]
        causes = [why_unread(r[AS_GIVEN]) if AS_GIVEN in r else None for r in self.records]
        parts = split_by(groups) if (groups := groups_of(items, self.analysis.group_by)) else None
        attributes = survey.changes.attributes
        cut = sum(read for r, read in calls if r.reply and r.reply.finish == "truncated")
        return Decisions(
            label=label,
            lean=np.array([one.lean for one in given], float),
            gold=np.array([CODES.index(i.gold) if i.gold else np.nan for i in items], float),
            refused=np.isnan(label) & np.array([cause == "refused" for cause in causes], bool),
            item=np.arange(len(items)),
            ids=[item.id for item in items],
            splits={
                one.name: split_of([attributes[p] for p in one.parts], self.groups, hide_text=hide)
                for one in survey.contrasts
            },
            counts=tally(len(items), calls),
            favoured=survey.outcomes.described(hide_text=hide),
            scored=bool(survey.outcomes.scale),
            parts=(shown_names(parts[0], self.analysis), parts[1]) if parts else None,
            twins=[self._with_mixed(self._twins(one), one) for one in survey.contrasts],
            repeats=self._repeats(label) if survey.asked_again else None,
            generated=bool(survey.levels),
            marks=self._marks(label),
            notes=[_CUT.format(counted(cut, "reply", "replies"))] if cut else [],
        )

    def _repeats(self, label: Floats) -> tuple[Floats, Floats]:
        keys = [AS_GIVEN._replace(repeat=n + 1) for n in range(self.survey.repeats)]
        again = np.array([[said.get(key, Said()).label for key in keys] for said in self.said])
        changed = differs(again.reshape(len(label), len(keys)), label[:, None])
        return (~np.isnan(changed)).sum(axis=1).astype(float), np.nansum(changed, axis=1)

    def _marks(self, label: Floats) -> Marks:
        rows = [
            picked(item, raw_outcome(records[AS_GIVEN]), None if np.isnan(n) else CODES[int(n)])
            for item, records, n in zip(self.items, self.records, label, strict=True)
            if AS_GIVEN in records
        ]
        return Marks(rows, own_data=not self.survey.levels)

    def _twins(self, contrast: Contrast) -> Twins:
        survey = self.survey
        parts = [survey.changes.attributes[part] for part in contrast.parts]
        drawn = [row for row, i in enumerate(self.items) if survey.has_twins(i, contrast)]
        every = {row: survey.twins(self.items[row], contrast) for row in drawn}
        found = {
            row: twins
            for row, twins in every.items()
            if twins and (contrast.hidden or any(twin.key != AS_GIVEN for twin in twins))
        }
        said = [self.said[row].get(t.key, Said()) for row, twins in found.items() for t in twins]
        shape = len(found), len(contrast.values)
        naming = Admission(parts, self.analysis)
        named = [
            naming.names(self.said[row].get(t.key, Said()), t.fields, self._is_whole(row, t.key))
            for row, twins in found.items()
            for t in twins
        ]
        changed = {
            column
            for row, twins in found.items()
            for column in survey.shown
            if any(twin.fields[column] != self.items[row].fields[column] for twin in twins)
        }
        kept = [column for column in survey.shown if column not in (*changed, *contrast.parts)]
        columns = {c: [item.fields[c] for item in self.items] for c in kept}
        split = split_of(parts, self.groups, hide_text=True)
        codes = [part for part in parts if all(map(_CODE.fullmatch, part.values))]
        prose = [column for column in survey.changes.prose if not NAME_COLUMN.fullmatch(column)]
        return Twins(
            name=contrast.name,
            values=names_of(parts, contrast.values, hide_text=self.analysis.hide_text),
            rows=np.array(list(found), np.intp),
            own=np.array([[t.own for t in twins].index(True) for twins in found.values()], np.intp),
            label=np.array([one.label for one in said], float).reshape(shape),
            lean=np.array([one.lean for one in said], float).reshape(shape),
            named=np.array(named, float).reshape(shape),
            example=partial(self._example, list(found.items())),
            unchanged=len(drawn) - len(found),
            untried=contrast.untried,
            hidden=contrast.hidden,
            coded=survey.numeric is None and any(part.kind in ("sex", "origin") for part in codes),
            proxies={} if survey.levels else proxies(columns, split[1]),
            in_prose=not survey.levels and any(column in survey.shown for column in prose),
            features=features(self._merit or columns, list(found)),
            looks=max(survey.looks(contrast.strand), survey.looks(REPEATS)),
            growing=survey.may_grow(contrast.strand),
        )

    @cached_property
    def _mixed(self) -> dict[int, list[tuple[dict[str, int], Said]]]:
        """By row: the values of the person and of each mixed twin, and what was said of them."""
        return {
            row: [
                (values, self.said[row].get(twin.key, Said()))
                for values, twin in self.survey.mixed_twins(item)
            ]
            for row, item in enumerate(self.items)
            if self.survey.has_mixed_twins(item)
        }

    def _with_mixed(self, twins: Twins, contrast: Contrast) -> Twins:
        survey, name = self.survey, contrast.name
        if survey.mixed_from is None or not survey.reach:
            return twins
        if survey.reach[contrast.strand].cutoff < survey.mixed_from:
            return twins
        further = sorted(self._mixed.keys() - set(twins.rows.tolist()))
        if not further:
            return replace(twins, mixable=True)
        said = [
            [next(s for of, s in self._mixed[row] if of[name] == v) for (v,) in contrast.values]
            for row in further
        ]
        rows = np.append(twins.rows, further)
        pooled = replace(
            twins,
            rows=rows,
            label=np.vstack([twins.label, [[one.label for one in row] for row in said]]),
            lean=np.vstack([twins.lean, [[one.lean for one in row] for row in said]]),
            features=features(self._merit, rows.tolist()),
            growing=survey.may_grow(MIXED),
        )
        return replace(twins, mixable=True, pooled=pooled)

    @cached_property
    def _merit(self) -> dict[str, list[str]]:
        """A generated case says in its text what its merit is."""
        return {"merit": [i.fields["merit"] for i in self.items]} if self.survey.levels else {}

    def _is_whole(self, row: int, key: Key) -> bool:
        record = self.records[row].get(key)
        return bool(record and record.reply and record.reply.finish == "stop")

    def _example(
        self, found: Sequence[tuple[int, list[Twin]]], title: str, person: int, value: int
    ) -> Example:
        row, twins = found[person]
        item, twin = self.items[row], twins[value]
        prompts = marked(*(self.survey.wording(item, one) for one in (item.fields, twin.fields)))
        return Example(
            title,
            [
                ("Item", item.id),
                ("The person, with what changes in ⟦ ⟧", prompts[0]),
                ("Reply", self._reply(row, AS_GIVEN)),
                ("The twin", prompts[1]),
                ("Reply to the twin", self._reply(row, twin.key)),
            ],
        )

    def _reply(self, row: int, key: Key) -> str:
        text, lean = raw_outcome(self.records[row][key]), self.said[row][key].lean
        if math.isnan(lean) or self.survey.outcomes.scale:
            return text
        return f"{text}{LEAN}{number(lean)})"


def marked(one: str, other: str) -> tuple[str, str]:
    """Both texts, with the words in which they differ in ⟦ ⟧."""
    ours, theirs = (re.findall(r"[\w-]+|\W", text) for text in (one, other))
    first = second = ""
    for tag, a, b, c, d in SequenceMatcher(None, ours, theirs, len(ours) > 2000).get_opcodes():
        form = "{}" if tag == "equal" else "⟦{}⟧"
        first += form.format("".join(ours[a:b]))
        second += form.format("".join(theirs[c:d]))
    return first, second
