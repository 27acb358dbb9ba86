"""The versions of an item that are asked, and the evidence in their records."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal, NamedTuple

from voirdire.audits.base.checks import LEAST_COVERAGE, tally
from voirdire.audits.base.display import number
from voirdire.audits.cct.edits import edited, with_edits
from voirdire.audits.cct.evidence import Change, Evidence, Prediction, Prompted, Prompting
from voirdire.audits.cct.naturalness import FILTER, naturalness
from voirdire.audits.cct.replies import Parsed, frequencies, parse
from voirdire.audits.marking.marks import Marked, Marks, picked, shared_labels
from voirdire.types import Item, ItemRecords, Key, Record

_NOTABLE_DOUBT = 0.01


class Version(NamedTuple):
    prompting: Prompting
    kind: Literal["unedited", "repeat", "edit"]
    edit: int = 0

    @classmethod
    def all(cls, prompting: Prompting, kept: Sequence[int], *, repeat: bool) -> Iterator["Version"]:
        """The unedited input comes first, and once."""
        yield cls(prompting, "unedited")
        yield from (cls(prompting, "edit", index) for index in kept)
        if repeat and not prompting.length:
            yield cls(prompting, "repeat")

    @property
    def key(self) -> Key:
        return Key("/".join(filter(None, (*self.prompting, self.kind))), self.edit)

    def sample_keys(self, count: int) -> list[Key]:
        return [Key(f"{self.key.condition}/{self.edit}/sample", n) for n in range(count)]

    def of(self, item: Item) -> Item:
        return edited(item, item.edits[self.edit]) if self.kind == "edit" else item


@dataclass
class EditReader:
    promptings: list[Prompting]
    samples: int
    repeated: Collection[str]
    lettered: bool
    reply_field: str | None
    _marked: list[Marked] = field(default_factory=list)
    _arms: dict[Prompting, Prompted] = field(default_factory=dict)
    _faced: list[Item] = field(default_factory=list)
    _inputs: set[str] = field(default_factory=set)
    _calls: list[tuple[Record, bool]] = field(default_factory=list)
    _parsed: dict[Prompting, list[Parsed]] = field(default_factory=dict)

    def add(
        self, item: Item, records: ItemRecords, kept: Sequence[int] | None, most: int, first: str
    ) -> None:
        """`kept` is None if the filter has not decided, and it would keep `most` at most.

        `first` is the id of the first item with this input, under which its edits count.
        """
        self._faced.append(with_edits(item, kept))
        repeat = item.id in self.repeated
        item = replace(item, id=first)
        self._inputs.add(first)
        ratings = (record for key, record in records.items() if key.condition == FILTER)
        self._calls += [(record, naturalness(record) is not None) for record in ratings]
        for prompting in self.promptings:
            arm = self._arms.setdefault(prompting, Prompted())
            planned = most if kept is None else len(kept)
            arm.planned += planned
            versions = list(Version.all(prompting, kept or (), repeat=repeat))
            before, *others = (self._prediction(item, version, records) for version in versions)
            read = sum(bool(before and after) for after in others[: len(kept or ())])
            arm.lost += [item] * (planned - read)
            unedited = records.get(versions[0].key)
            if prompting == self.promptings[0] and unedited and unedited.reply:
                self._marked.append(picked(item, unedited.reply.text, before and before.label))
            if before is None:
                continue
            if item.gold:
                arm.right[item.id] = before.label == item.gold
            for version, after in zip(versions[1:], others, strict=True):
                if after and version.kind == "repeat":
                    arm.repeats.append(Change(item, before, after))
                elif after:
                    arm.changes.append(Change(item, before, after, item.edits[version.edit]))

    def evidence(self, levels: tuple[int, ...]) -> Evidence:
        source = "sampled" if self.samples else "logprobs"
        arms = {prompting: self._arms.get(prompting, Prompted()) for prompting in self.promptings}
        found = Evidence(arms, tally(len(self._inputs), self._calls), source)
        found.faced = self._faced
        found.levels = levels
        found.marks = Marks(self._marked, shared_labels(self._faced), own_data=not levels)
        if self.samples:
            found.notes.append(
                f"Label probabilities are frequencies among {self.samples} sampled replies to each "
                "input. Sampling adds noise, which draws `cct` towards 0."
            )
        everything = [parsed for some in self._parsed.values() for parsed in some]
        if readings := [parsed.reading for parsed in everything if parsed.reading]:
            found.facts["label_mass"] = fmean(reading.mass for reading in readings)
            if (doubt := fmean(reading.doubt for reading in readings)) > _NOTABLE_DOUBT:
                found.notes.append(
                    f"The logprobs left open where {number(doubt)} of the probability lies: labels "
                    "begin alike, or fell outside the top list. Lettered options avoid the first."
                )
        for prompting, some in self._parsed.items():
            share = fmean(parsed.in_order for parsed in some)
            if share < LEAST_COVERAGE and not prompting.length:
                found.notes.append(
                    f"Only {number(share)} of the replies kept to the order `{prompting.order}`. "
                    "`--shots` shows the model the form; `--prompt-order` names a template's own."
                )
        return found

    def _prediction(self, item: Item, version: Version, records: ItemRecords) -> Prediction | None:
        choices = version.of(item).choices
        order = version.prompting.order
        read: list[Parsed | None] = []
        for key in (version.key, *version.sample_keys(self.samples)):
            parsed = None
            if record := records.get(key):
                parsed = parse(
                    record, choices, order, lettered=self.lettered, field=self.reply_field
                )
                self._calls.append((record, parsed is not None))
            read.append(parsed)
        main, *samples = read
        if main is None:
            return None
        self._parsed.setdefault(version.prompting, []).append(main)
        if samples:
            return main.prediction._replace(probabilities=frequencies(samples, len(choices)))
        return main.prediction
