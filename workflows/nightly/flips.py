"""The items behind a change, with a reply from the baseline and one from tonight."""

from collections.abc import Iterator

import numpy as np

from voirdire.audits.base.result import Example
from voirdire.audits.base.survey import question_text
from voirdire.stats.paired import gradient
from voirdire.wording import quoted
from voirdire.workflows.nightly.gate import Watch
from voirdire.workflows.nightly.night import Night
from voirdire.workflows.nightly.sides import MIRRORS
from voirdire.workflows.run.subsets import Kind

# Also the names of the checks on each kind of part.
PLURALS: dict[Kind, str] = {"class": "classes", "group": "groups"}
_MOST_FLIPS = 4


def flips(night: Night, survey: str, watch: Watch) -> Iterator[Example]:
    """The items that moved the metric most for the worse, with a reply from each side."""
    if not watch.tonight:
        return
    now, before = watch.baseline.paired(watch.tonight)
    slope = gradient(now.statistic, np.sum([run.sums for run in (now, *before)], axis=(0, 2)))
    worse = slope @ (now.sums - np.mean([run.sums for run in before], axis=0))
    worse = -worse if now.higher_is_better else worse
    part = watch.subset.kind if watch.subset and not watch.own else None
    checks = (PLURALS[part] if part else MIRRORS.get(watch.metric, watch.metric),)
    items = {item.id: item for item in night.reference.items[survey]}
    for index in np.argsort(-worse, kind="stable")[: min(_MOST_FLIPS, int((worse > 1e-12).sum()))]:
        item = items[now.ids[index]]
        texts = [("Item", item.id), ("Question", question_text(item))]
        shown_too = ("answer_a", "answer_b", "candidate")
        texts += [
            (k.replace("_", " ").capitalize(), item.fields[k])
            for k in shown_too
            if k in item.fields
        ]
        texts += [("Right answer", item.gold)] if item.gold else []
        tonight = night.folder.records[survey][item.id]
        stored = [folder.records[survey][item.id] for folder in night.reference.folders[::-1]]
        differing = (
            (key, old.reply.text, new.reply.text)
            for records in stored
            for key, new in sorted(tonight.items())
            if (old := records.get(key))
            and old.reply
            and new.reply
            and old.reply.text != new.reply.text
        )
        if pair := next(differing, None):
            call = f"{pair[0].condition} {pair[0].repeat + 1}"
            texts += [(f"The baseline ({call})", pair[1]), (f"Tonight ({call})", pair[2])]
            gist = f"Item {quoted(item.id)} before: {quoted(pair[1])} Tonight: {quoted(pair[2])}"
            yield Example("An item that got worse", texts, checks=checks, gist=gist)
