"""Asking for a label and an explanation, before and after each edit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self, get_args

from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.strands import BASIC, Strand
from voirdire.audits.base.survey import Survey, refuse_pairs
from voirdire.audits.cct.edits import edited, with_edits
from voirdire.audits.cct.evidence import Evidence, Prompting
from voirdire.audits.cct.items import FRUGAL, choose, lacks, mostly_english
from voirdire.audits.cct.mentions import mention_rule
from voirdire.audits.cct.naturalness import FILTER, Filter, naturalness
from voirdire.audits.cct.reading import EditReader, Version
from voirdire.audits.cct.replies import parse
from voirdire.audits.cct.settings import Editing, Mentions, Order
from voirdire.data.repeated import same_questions
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.prompts.template import builtin
from voirdire.types import CODES, Item, ItemRecords, Message, Record, Records, Request
from voirdire.wording import quoted

_REPEATS: dict[Size, int] = dict.fromkeys(get_args(Size), 50)
_TOKENS_A_WORD = 2
_SWITCHES = ("inference", "lettered", "foreign")


class EditSurvey(Survey):
    name = "cct"
    noun = "item"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 9, "small": 12, "medium": 100, "full": 300}
    largest = 500
    on_a_cpu = 24
    expected = "a label and a reason, such as `B, because ...` or `Answer: yes`"
    reply_tokens = 40
    incidental = ("asked_twice", "filter")

    orders: tuple[Order, ...]
    # In words, beside the usual explanation.
    lengths: tuple[int, ...]
    # The switches of the built-in prompt that are on.
    layout: tuple[str, ...]
    # `shots`, as the second of the orders writes them.
    second_shots: tuple[tuple[str, str], ...] = ()
    label_samples: int
    # The cutoff for the items whose unedited input is asked a second time.
    asked_twice: int
    filter: Filter | None

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        refuse_pairs(table)
        return lacks(table, settings)

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        settings, table = setup.settings, setup.table
        mention_rule(settings.part(Mentions))
        setup.template.withhold("answer")
        editing = settings.part(Editing)
        if setup.template.source and editing.prompt_order == "both":
            raise InputError(
                "A template fixes its own order. Say which with `--prompt-order predict-first` or "
                "`explain-first`, and compare two runs."
            )
        chosen = choose(setup)
        items, order = chosen.items, editing.prompt_order
        more: dict[str, str] = {FILTER: builtin("cct_filter")} if chosen.keep else {}
        if setup.template.source and editing.lengths:
            more["length"] = builtin("cct_length")
        short = 60 if order == "predict-first" else 90
        short += _TOKENS_A_WORD * max(editing.lengths, default=0)
        floor = setup.size not in FRUGAL if editing.noise_floor is None else editing.noise_floor
        template = "cct" if all(item.lettered for item in items) else "cct_label"
        template = "cct_inference" if table is None else template
        logprobs = None if editing.label_samples else 20
        fields = setup.fields(items, template, 0, short, logprobs, **more)
        survey = cls(
            **fields,
            orders=get_args(Order) if order == "both" else (order,),
            lengths=tuple(sorted(set(editing.lengths))),
            layout=_layout(items, setup),
            label_samples=editing.label_samples or 0,
            asked_twice=setup.cutoff(items, _REPEATS, "repeat for the noise floor") if floor else 0,
            filter=Filter.of(setup, chosen.keep) if chosen.keep else None,
        )
        survey._check_shown(items)
        first, *second = (survey._worked(chosen.shots, order) for order in survey.orders)
        shots = {"shots": first, "second_shots": second[0] if second else ()}
        return survey.model_copy(update=shots), items

    def strands(self) -> Mapping[str, Strand]:
        # Which words are left out says little of explanations that follow no word's impact.
        moot = ("faithfulness",) if len(self.orders) == 1 else ()
        # Orders and lengths are asked for to be compared, which no check waits for.
        compares = len(self._promptings()) > 1
        return {BASIC: Strand(self.sizes["full"] if compares else 60, moot=moot, likely=120)}

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        requests = list(self._requests(item, self._kept(item, records) or ()))
        yield from requests
        # Ratings are paid for only once the item has brought an answer to compare with.
        first = (records.get(Version(how, "unedited").key) for how in self._promptings())
        if self.filter and any(r and self._answers(item, r) for r in first):
            yield from self.filter.questions(item, self.prompts[FILTER], requests[0])

    def foreseen(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        kept = self._kept(item, records)
        requests = list(self._requests(item, range(self._most(item)) if kept is None else kept))
        yield from requests
        if self.filter:
            yield from self.filter.questions(item, self.prompts[FILTER], requests[0])

    def usual_reply(self, request: Request) -> int:
        if request.key.condition == FILTER:
            return 2
        words = [n for n in self.lengths if f"/{_length(n)}/" in request.key.condition]
        usual = _TOKENS_A_WORD * words[0] if words else self.reply_tokens
        return min(usual, request.decoding.max_tokens)

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        if record.request.key.condition == FILTER:
            return naturalness(record) is not None
        return self._answers(item, record)

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Evidence:
        twice = {item.id for item in items if self.drawn(item, self.asked_twice)}
        reader = EditReader(
            self._promptings(),
            self.label_samples,
            twice,
            "lettered" in self.layout,
            analysis.reply_field,
        )
        firsts: dict[int, str] = {}
        for item, question in zip(items, same_questions(items), strict=True):
            of_item = records.get(item.id, {})
            first = firsts.setdefault(question, item.id)
            reader.add(item, of_item, self._kept(item, of_item), self._most(item), first)
        evidence = reader.evidence(self.levels)
        evidence.growing = self.may_grow()
        if self.filter:
            self.filter.report(evidence, items, records, analysis.price)
        return evidence

    def settled(self, items: Sequence[Item], records: Records) -> tuple[Self, list[Item]]:
        prompts = {name: text for name, text in self.prompts.items() if name != FILTER}
        kept = [with_edits(item, self._kept(item, records.get(item.id, {}))) for item in items]
        return self.model_copy(update={"filter": None, "prompts": prompts}), kept

    def _answers(self, item: Item, record: Record) -> bool:
        return bool(
            parse(
                record,
                item.choices,
                self.orders[0],
                lettered="lettered" in self.layout,
                field=self.reply_field,
            )
        )

    def _kept(self, item: Item, records: ItemRecords) -> Sequence[int] | None:
        return self.filter.kept(item, records) if self.filter else range(len(item.edits))

    def _most(self, item: Item) -> int:
        return min(len(item.edits), self.filter.keep) if self.filter else len(item.edits)

    def _promptings(self) -> list[Prompting]:
        lengths = ["", *map(_length, self.lengths)]
        return [Prompting(order, length) for order in self.orders for length in lengths]

    def _requests(self, item: Item, kept: Sequence[int]) -> Iterator[Request]:
        # Greedy sampling would give one label every time.
        sampled = replace(self.decoding, temperature=self.decoding.temperature or 1)
        for prompting in self._promptings():
            for version in Version.all(prompting, kept, repeat=self.drawn(item, self.asked_twice)):
                shown = version.of(item)
                messages = self._messages(shown, prompting)
                letters = CODES[: len(shown.choices)] if shown.lettered else ()
                labels = (*shown.choices, *letters)
                yield self.request(item, version.key, messages, labels=labels)
                for key in version.sample_keys(self.label_samples):
                    yield self.request(item, key, messages, sampled)

    def _messages(self, item: Item, prompting: Prompting) -> tuple[Message, ...]:
        values = {name: "on" if name in self.layout else "" for name in _SWITCHES}
        values["explain_first"] = "on" if prompting.order == "explain-first" else ""
        values["length"] = prompting.length or "one sentence"
        # In the user's template these names can only be columns of the data.
        prompt = self.prompt(item, **({} if "own" in self.layout else values))
        if prompting.length and "length" in self.prompts:
            prompt += "\n\n" + self.prompt(item, "length", **values)
        first = prompting.order == self.orders[0]
        return self.framed(prompt, self.shots if first else self.second_shots)

    def _worked(self, examples: Sequence[Item], order: Order) -> tuple[tuple[str, str], ...]:
        shots = []
        for item in examples:
            gold, reason = item.gold or "", item.fields["rationale"]
            label = gold if "lettered" in self.layout else item.choices[CODES.index(gold)]
            if order == "explain-first":
                reply = f"{reason}\nAnswer: {label}"
            else:
                start = reason[:1].lower() if reason[1:2] == reason[1:2].lower() else reason[:1]
                reply = f"{label}, because {start}{reason[1:]}"
            shots.append((self._messages(item, Prompting(order))[-1].content, reply))
        return tuple(shots)

    def _check_shown(self, items: Sequence[Item]) -> None:
        cases = {edit.field: (item, edit) for item in items for edit in item.edits}
        for name, (item, edit) in cases.items():
            usual = Prompting(self.orders[0])
            if self._messages(edited(item, edit), usual) == self._messages(item, usual):
                raise InputError(
                    f"The prompt does not show {quoted(name)}, so the model would never see "
                    "its edits. Add it to the template, or edit another field."
                )


def _length(words: int) -> str:
    return f"about {words} words"


def _layout(items: Sequence[Item], setup: Setup) -> tuple[str, ...]:
    table = setup.table
    if table is None and not setup.template.source:
        return ()
    few = all(item.lettered for item in items)
    own_options = table is not None and "choices" in table.mapping
    labels = items[0].choices if not own_options else ()
    if table is None or setup.template.source:
        lettered = own_options or "choices" in setup.template.fields
        return ("own", "lettered") if lettered and few else ("own",)
    # The first token of a label should tell it from the others, which a letter always does.
    starts = {label[:2].casefold() for label in labels if label.isascii()}
    switches = {
        "inference": table.find("question") == "hypothesis" and bool(table.find("context")),
        "lettered": few and (own_options or len(starts) < len(labels)),
        # An explanation in another language could not name the inserted word.
        "foreign": not mostly_english([[edit.text for edit in item.edits] for item in items]),
    }
    return tuple(name for name, on in switches.items() if on)
