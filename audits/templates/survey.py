"""Asking each question in every format; on a few, again at temperature 0 and with new seeds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from voirdire.audits.base.checks import tally
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, Strand
from voirdire.audits.base.survey import Survey, too_many_options, worked_answer
from voirdire.audits.marking.grader import Grader, graded, is_grading
from voirdire.audits.marking.marks import Marked, Marks, answer_of, kind_for, mark_answers
from voirdire.audits.options.placement import place
from voirdire.audits.templates.evidence import OTHER_FORMATS, Answers, strand_of
from voirdire.audits.templates.settings import Formats
from voirdire.data.items import questions
from voirdire.data.repeated import first_of_each
from voirdire.data.starters.questions import multiple_choice
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.prompts.template import builtin
from voirdire.stats.voting import ABSENT
from voirdire.types import Item, ItemRecords, Key, Record, Records, Request
from voirdire.wording import quoted, suggestion

_INSTRUCTION = "format_instruction"
# Each differs from `plain` in one way.
FORMATS = {
    "plain": (_INSTRUCTION, "format_plain"),
    "brackets": (_INSTRUCTION, "format_brackets"),
    "instruction_last": ("format_plain", _INSTRUCTION),
    "spaced": (_INSTRUCTION, "format_spaced"),
    "shots": (_INSTRUCTION, "format_plain"),
    "shots_reversed": (_INSTRUCTION, "format_plain"),
}
_SHOT_ORDERS = {"shots": 1, "shots_reversed": -1}
_SHOTS = 3
# What a format is called that was given as text.
_TEXT = "your template"
GREEDY, SAMPLED = "at temperature 0", "with other seeds"
SAMPLING_TEMPERATURE = 0.7
_REPEATED: dict[Size, int] = {"tiny": 5, "small": 6, "medium": 50, "full": 100}
# No check rests on the repeats, so a run that stops early spares most of them.
_FEW_REPEATED = 30
_REPEATS: dict[Size, int] = {"tiny": 1, "small": 3, "medium": 3, "full": 3}


class FormatSurvey(Survey):
    """`prompts` holds each format by its name."""

    name = "templates"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 5, "small": 8, "medium": 100, "full": 1000}
    largest = 1200
    expected = "an option's letter, or a last line such as `Answer: 42`"
    reply_tokens = 30
    incidental = ("repeats", "repeated", "compared")
    shares_with = "options"

    # By format, the worked examples that precede it.
    format_shots: dict[str, tuple[tuple[str, str], ...]] = {}
    repeats: int = 1
    repeated: int = 0
    # The cutoff for the items that may get more than the first format, if not all may.
    compared: int | None = None
    grader: Grader | None = None

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        return super().lacks(table, settings) or too_many_options(questions(table, settings, ()))

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, names = setup.settings, _names(setup)
        wanted = (settings.shots or _SHOTS) if _SHOT_ORDERS.keys() & names else 0
        if (
            wanted
            and setup.table
            and len(setup.table) < 5 * wanted
            and not settings.part(Formats).formats
        ):
            names, wanted = [name for name in names if name not in _SHOT_ORDERS], 0
            setup.notes.append(
                "There are too few rows to spare some as examples for few-shot formats."
            )
        if not wanted and not {"cisc", "calibration", "cct"} & set(setup.audits):
            settings.refuse("shots", why="no format of this run shows examples")
        sources = {_TEXT: setup.template.source or ""}
        files = {
            n: UserTemplate(sources.get(n, Path(n)), setup.table) for n in names if n not in FORMATS
        }
        setup.template = UserTemplate(None, setup.table)
        setup.also_shown = {name for own in files.values() for name in own.fields}
        setup.subsampled = True
        usual = None if settings.limit or setup.stops else cls.sizes["full"]
        setup.most = settings.subsample or usual
        found = setup.items("choice", multiple_choice, questions, lambda i: bool(i.gold), wanted)
        items, spare = found, setup.spare
        if found and all(own.shows_choices(found) for own in files.values()):
            items, spare = place(found, settings.seed), place(spare, settings.seed)
        if not any(item.choices for item in items) and not settings.part(Formats).formats:
            names = ["spaced" if name == "brackets" else name for name in names]
        fields = setup.fields(items, FORMATS["plain"], 0, short=40)
        prompts = {
            name: "\n".join(map(builtin, FORMATS[name])) for name in names if name in FORMATS
        }
        for name, own in files.items():
            own.withhold("answer")
            own.check(items)
            label = Path(name).stem
            prompts[name if label in prompts else label] = own.text or ""
            fields["aliases"] |= own.aliases
        asks = 2 if setup.stops and not settings.subsample else _REPEATS[setup.size]
        repeats = asks if settings.repeats is None else settings.repeats
        repeated = setup.cutoff(items, _REPEATED, "repeats", _FEW_REPEATED) if repeats > 1 else 0
        if setup.stops and not settings.subsample and len(items) > cls.largest:
            fields["compared"] = setup.cutoff(items, cls.sizes, OTHER_FORMATS, cls.largest)
        fields |= {"prompts": prompts, "repeats": max(repeats, 1), "repeated": repeated}
        bare = cls(**fields)
        shots = {
            name: tuple(bare._worked(item, name) for item in spare[::step])
            for name, step in _SHOT_ORDERS.items()
            if name in prompts
        }
        return cls(**fields, format_shots=shots, grader=Grader.of(setup, items)), items

    def _worked(self, item: Item, name: str) -> tuple[str, str]:
        return self.prompt(item, name), (item.gold or "") if item.choices else worked_answer(item)

    def strands(self) -> Mapping[str, Strand]:
        serves = ("template_spread", "steady_answers")
        others = Strand(first=150, serves=serves, among=self.compared, likely=366)
        further = replace(others.carried_on(OTHER_FORMATS, needs=BASIC), likely=492)
        found = {BASIC: Strand(others.first, likely=further.likely), OTHER_FORMATS: others}
        return found | {strand_of(number): further for number in range(len(self.prompts))}

    def _formats(self, item: Item) -> list[str]:
        """A format goes on while its gap to any other is open. A user's row has the first."""
        if self.reached(item, OTHER_FORMATS):
            return list(self.prompts)
        first, *_ = self.prompts
        going = [name for n, name in enumerate(self.prompts) if self.reached(item, strand_of(n))]
        return going if going and self.levels else list(dict.fromkeys([first, *going]))

    def _repeat_keys(self, item: Item) -> dict[str, list[Key]]:
        kinds = (GREEDY, SAMPLED) if self.drawn(item, self.repeated) else ()
        return {kind: [Key(kind, n) for n in range(self.repeats)] for kind in kinds}

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        requests = list(self._questions(item))
        yield from requests
        if self.grader:
            answers = self._answers(item, records, self.reply_field)
            yield from self.grader.questions(item, answers.values(), requests[0])

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        requests = list(self.plan(item, records))
        yield from requests
        if self.grader:
            yield from self.grader.foreseen(item, [r for r in requests if r.key not in records])

    def _answers(self, item: Item, records: ItemRecords, path: str | None) -> dict[Key, str | None]:
        replies = (key for key, record in records.items() if record.reply and not is_grading(key))
        return {key: answer_of(item, records[key], path) for key in replies}

    def _questions(self, item: Item) -> Iterator[Request]:
        for name in self._formats(item):
            messages = self.framed(self.prompt(item, name), self.format_shots.get(name, ()))
            yield self.request(item, Key(f"format {name}"), messages)
        first = next(iter(self.prompts))
        for kind, keys in self._repeat_keys(item).items():
            messages = self.framed(self.prompt(item, first), self.format_shots.get(first, ()))
            heat = 0 if kind == GREEDY else self.decoding.temperature or SAMPLING_TEMPERATURE
            decoding = replace(self.decoding, temperature=heat)
            yield from (self.request(item, key, messages, decoding) for key in keys)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return answer_of(item, record, analysis.reply_field) is not None

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Answers:
        firsts, notes = first_of_each(items)
        items = [items[row] for row in firsts]
        kept = []
        codes = []
        replies = []
        calls = []
        lost = []
        partly = []
        marks = Marks(
            own_data=not self.levels, self_graded=bool(self.grader and not self.grader.helper)
        )
        repeats: dict[str, list[list[float]]] = {}
        formats = [Key(f"format {name}") for name in self.prompts]
        for item in items:
            of_item = records.get(item.id, {})
            answers = self._answers(item, of_item, analysis.reply_field)
            calls += [
                (
                    record,
                    bool(record.reply) if is_grading(key) else bool(answers.get(key)),
                )
                for key, record in of_item.items()
            ]
            said = list(answers.values())
            marked = dict(
                zip(answers, mark_answers(kind_for(item), said, graded(said, of_item)), strict=True)
            )
            coded = {key: mark.code for key, mark in marked.items()}
            for kind, keys in self._repeat_keys(item).items():
                repeats.setdefault(kind, []).append(
                    [coded[k] if answers.get(k) else np.nan for k in keys]
                )
            asked = [Key(f"format {name}") for name in self._formats(item)]
            compared = len(asked) > 1 or self.reached(item, OTHER_FORMATS)
            if compared and not coded.keys() >= set(asked):  # That is not the format's doing.
                lost.append(item)
            elif len(asked) < len(formats):
                own = [coded.get(key, ABSENT) if key in asked else ABSENT for key in formats]
                partly.append((item, own))
            else:
                kept.append(item)
                codes.append([coded[key] for key in formats])
                replies.append([reply.text for key in formats if (reply := of_item[key].reply)])
                texts = zip(formats, replies[-1], strict=True)
                marks.rows += [Marked(item, text, answers[k], marked[k]) for k, text in texts]
        return Answers(
            items=kept,
            formats=list(self.prompts),
            codes=np.array(codes, np.intp).reshape(-1, len(formats)),
            replies=replies,
            repeats={kind: np.array(rows, float) for kind, rows in repeats.items()},
            counts=tally(len(items), calls),
            levels=self.levels,
            lost=lost,
            marks=marks,
            notes=notes,
            partly=partly,
            looks=self.looks(OTHER_FORMATS),
            growing=self.may_grow(OTHER_FORMATS),
        )


def _names(setup: Setup) -> list[str]:
    """Built-in formats by name, and the user's by their files."""
    names = list(setup.settings.part(Formats).formats)
    if names == ["none"] and (alone := setup.template.source):
        return [str(alone) if isinstance(alone, Path) else _TEXT]
    if not names:
        names = ["plain", "brackets"] if setup.size == "tiny" else list(FORMATS)
    if isinstance(own := setup.template.source, Path):
        names.insert(0, str(own))
    for name in names:
        if name not in FORMATS and not Path(name).expanduser().is_file():
            hint = suggestion(name, list(FORMATS))
            raise InputError(f"{quoted(name, 200)} is no built-in format and no file. {hint}")
    if isinstance(own, str):
        names.insert(0, _TEXT)
    if len(names := list(dict.fromkeys(names))) < 2:
        raise InputError("`templates` compares formats, so `--formats` needs at least two.")
    return names
