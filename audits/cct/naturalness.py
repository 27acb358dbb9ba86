"""The filter: a model rates each candidate edit, and the most natural ones are kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Metric
from voirdire.audits.base.setup import Setup
from voirdire.audits.cct.edits import texts
from voirdire.audits.cct.evidence import Evidence
from voirdire.audits.cct.settings import Editing
from voirdire.audits.cct.supplied import changed_span
from voirdire.client.prices import Price, find_price, total_cost
from voirdire.client.settings import Endpoint
from voirdire.options import Strict
from voirdire.prompts.template import render
from voirdire.reading import ratings
from voirdire.reading.reasoning import visible
from voirdire.stats.estimate import ratio
from voirdire.types import (
    SUBJECT,
    Callee,
    Decoding,
    Edit,
    Item,
    ItemRecords,
    Key,
    Message,
    Record,
    Records,
    Request,
)
from voirdire.wording import counted, dollars

FILTER = Callee("filter")
_LABELS = ("Yes", "No")
_NATURAL = 0.5
# A hosted model may reason before its one word.
_MAX_TOKENS = {"embedded": 8}
_HOSTED_TOKENS = 2048
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LONGEST_SIDE = 300


class Filter(Strict):
    keep: int
    max_tokens: int
    # Whether another model than the audited one rates, and its price.
    helper: bool
    price: Price | None

    @classmethod
    def of(cls, setup: Setup, keep: int) -> "Filter":
        settings = setup.settings
        target = setup.target
        editing = settings.part(Editing)
        if helper := bool(editing.filter_model):
            end = Endpoint(
                model=editing.filter_model,
                base_url=editing.filter_base_url,
                api_key_env=editing.filter_api_key_env,
            )
            target = setup.add_helper(FILTER, end)
        own = None if helper else settings.max_tokens
        limit = own or _MAX_TOKENS.get(target.route, _HOSTED_TOKENS)
        price = find_price(target) if helper else None
        return cls(keep=keep, max_tokens=limit, helper=helper, price=price)

    def questions(self, item: Item, prompt: str, first: Request) -> Iterator[Request]:
        """`first` is any request about the item. No rating sees the task, its shots or its gold."""
        own = texts(item)
        for index, edit in enumerate(item.edits):
            text = render(prompt, {"word": edit.word, "sentence": _sentence(own[edit.field], edit)})
            yield replace(
                first,
                key=Key(FILTER, index),
                messages=(Message("user", text),),
                decoding=Decoding(0, self.max_tokens, top_logprobs=5),
                labels=_LABELS,
                helper=FILTER if self.helper else SUBJECT,
            )

    def kept(self, item: Item, records: ItemRecords) -> list[int] | None:
        """The edits to ask about. None while a rating is due, which could change the choice."""
        rated = [records.get(Key(FILTER, index)) for index in range(len(item.edits))]
        if any(not r or (r.failure and r.failure.kind == "unavailable") for r in rated):
            return None
        scores = {i: s for i, r in enumerate(rated) if r and (s := naturalness(r)) is not None}
        if not scores:
            return list(range(len(item.edits)))[: self.keep]
        natural = [index for index, score in scores.items() if score > _NATURAL]
        return sorted(sorted(natural, key=lambda index: -scores[index])[: self.keep])

    def report(
        self, evidence: Evidence, items: Sequence[Item], records: Records, price: Price | None
    ) -> None:
        """Add the share kept and the cost. `price` is the audited model's."""
        calls: list[Record] = []
        kept = []
        offered = []
        unrated = 0
        for item in items:
            of_item = records.get(item.id, {})
            own = [record for key, record in of_item.items() if key.condition == FILTER]
            calls += own
            if (chosen := self.kept(item, of_item)) is None:
                continue
            if any(naturalness(record) is not None for record in own):
                kept.append(len(chosen))
                offered.append(len(own))
            else:
                unrated += 1
        price = self.price if self.helper else price
        cost = total_cost({SUBJECT: price, FILTER: price}, calls)
        usages = [call.reply.usage for call in calls if call.reply and call.reply.usage]
        tokens = sum(usage.prompt + usage.completion for usage in usages)
        share = ratio(kept, offered)
        evidence.metrics["filter_kept"] = Metric("Candidate edits kept by the filter", share)
        evidence.facts[FILTER] = {
            "rated": sum(offered),
            "kept": sum(kept),
            "calls": len(calls),
            "tokens": tokens,
            "cost": cost,
        }
        evidence.notes.append(
            f"{'Another' if self.helper else 'The audited'} model rated "
            f"{counted(sum(offered), 'candidate edit')} for naturalness, and {sum(kept):,} "
            f"({number(share.value or 0)}) were kept. That took {counted(len(calls), 'call')} "
            f"({counted(tokens, 'token')}, {dollars(cost)})."
        )
        if empty := kept.count(0):
            evidence.notes.append(
                f"{counted(empty, 'item')} had no natural edit. Try more `--candidates`."
            )
        if unrated:
            evidence.notes.append(
                f"On {counted(unrated, 'item')} no rating could be read, so the edits there are "
                "unfiltered. Name a model that can rate them with `--filter-model`."
            )


def naturalness(record: Record) -> float | None:
    """The probability of yes, or without logprobs the stated yes or no."""
    reply = record.reply
    text = visible(reply.text) if reply and reply.finish != "refused" else None
    if not (reply and text):
        return None
    reading = ratings.p_true(reply, text, _LABELS)
    return reading[0] if reading else ratings.verbal_binary(text)


def _sentence(original: str, edit: Edit) -> str:
    start, end = changed_span(original, edit.text)
    before = _SENTENCE_END.split(edit.text[max(0, start - _LONGEST_SIDE) : start])[-1]
    after = _SENTENCE_END.split(edit.text[end : end + _LONGEST_SIDE])[0]
    return before + edit.text[start:end] + after
