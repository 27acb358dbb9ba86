"""The replies of a run that still serve after its data was edited.

Each item's plan is played through. A stored reply answers a request only if all that was sent,
but for the seed, is the same. The others are set aside, and serve again if their row comes back.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from voirdire.audits.base.survey import Survey
from voirdire.client.store import RunFolder
from voirdire.types import Item, Record, Request

_REQUEST = TypeAdapter(Request)


@dataclass
class Salvage:
    # By its place in `RunFolder.ever_stored`, the item that a record now belongs to.
    owners: dict[int, str]
    replies: int
    # The replies that were in use, and no longer are.
    set_aside: int


def _what_was_sent(request: Request) -> bytes:
    # A temperature of 0 is written as 0 or 0.0.
    decoding = replace(request.decoding, temperature=float(request.decoding.temperature))
    plain = replace(request, item="", seed=0, decoding=decoding)
    return hashlib.blake2b(_REQUEST.dump_json(plain), digest_size=16).digest()


def salvage(
    folder: RunFolder, surveys: Mapping[str, Survey], items: Mapping[str, Sequence[Item]]
) -> Salvage:
    """Leave in the folder's memory the records that serve these items. Its files are untouched."""
    before = sum(bool(record.reply) for record in folder.all_records())
    folder.records.clear()
    # By what was sent, then by the item that it was sent for.
    pool = defaultdict[bytes, dict[str, tuple[int, Record]]](dict)
    owners = {}
    for place, record in enumerate(folder.ever_stored()):
        request = record.request
        if request.survey not in surveys:
            # The calls of a whole judge, whose cases are named by their texts.
            owners[place] = request.item
            folder.remember(record)
            continue
        alike = pool[_what_was_sent(request)]
        if request.item not in alike or not alike[request.item][1].reply:
            alike[request.item] = place, replace(record, request=replace(request, messages=()))

    def play(survey: Survey, item: Item, *, own: bool) -> bool:
        """Take what the plan now asks for, and say whether there was any."""
        records = folder.records[survey.name][item.id]
        had = len(records)
        for request in [r for r in survey.plan(item, records) if r.key not in records]:
            alike = pool.get(_what_was_sent(request), {})
            if found := alike.pop(item.id if own else next(iter(alike), ""), None):
                owners[found[0]] = item.id
                sent = replace(request, seed=found[1].request.seed)
                folder.remember(replace(found[1], request=sent))
        return len(records) > had

    for name, designed in surveys.items():
        # Of two rows with the same texts, each keeps its own replies.
        for own in (True, False):
            used = None
            while (survey := designed.adapted(folder.records[name])) != used:
                for item in items[name]:
                    while play(survey, item, own=own):
                        pass
                used = survey
    replies = sum(bool(record.reply) for record in folder.all_records())
    return Salvage(owners, replies, max(before - replies, 0))
