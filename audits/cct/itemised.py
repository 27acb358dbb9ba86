"""Edits as columns of `results.csv`."""

from collections.abc import Sequence

from voirdire.audits.cct.evidence import Change
from voirdire.audits.cct.metrics import Edits
from voirdire.data.itemised import Itemised


def of_changes(changes: Sequence[Change], edits: Edits) -> Itemised:
    return Itemised(
        [change.item.id for change in changes],
        {
            "word": [change.edit.word if change.edit else "" for change in changes],
            "label_before": [change.before.label for change in changes],
            "label_after": [change.after.label for change in changes],
            "flipped": edits.flipped,
            "mentioned": edits.mentioned,
            "shift": edits.shift,
        },
    )
