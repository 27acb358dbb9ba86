"""Replies that one survey has paid for, and another would ask for again in the same words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from voirdire.audits.base.survey import Survey
from voirdire.client.store import RunFolder
from voirdire.judge.tools import TOOL
from voirdire.types import Adaptation, Item, Record, Request, Usage
from voirdire.workflows.run.experiment import Experiment


def lent_records(
    survey: Survey, items: Sequence[Item], experiment: Experiment, folder: RunFolder
) -> Iterator[Record]:
    """For each item's first request alone: a repeat is meant to be another call."""
    lender = experiment.surveys.get(survey.shares_with)
    if lender is None or survey.decoding.temperature:
        return
    theirs = folder.records[lender.name]
    lent = {item.id: item for item in experiment.items[lender.name] if theirs.get(item.id)}
    note = Adaptation(f"Where `{lender.name}` had asked the very same, its reply was used again.")
    for item in (item for item in items if item.id in lent):
        first = next(iter(survey.plan(item, {})))
        if first.key in folder.records[survey.name].get(item.id, {}):
            continue
        same = (r for r in lender.plan(lent[item.id], {}) if _asked(r) == _asked(first))
        found = (theirs[item.id].get(request.key) for request in same)
        if (record := next(found, None)) and record.reply:
            made = [one for one in record.reply.adaptations if "logprobs" not in one.parameter]
            reply = replace(record.reply, tokens=(), usage=Usage(0, 0), adaptations=(*made, note))
            # As a tool's result is, it is stored like a call and counts as none.
            yield replace(record, request=replace(first, helper=TOOL), reply=reply, seconds=0)


def _asked(request: Request) -> tuple[object, ...]:
    return request.messages, replace(request.decoding, top_logprobs=None)
