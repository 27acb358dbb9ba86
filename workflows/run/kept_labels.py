"""The labels that `report --gold` gave a run, for when its command is run again on the data."""

from pydantic import BaseModel

from voirdire.client.store import RunFolder
from voirdire.data.labels import GoldLabel, fingerprint
from voirdire.data.stored import load_stored
from voirdire.files import write_whole
from voirdire.types import Item


class Kept(BaseModel):
    label: GoldLabel
    # The data's own label at the time. If the data gets another, that is the later word.
    over: GoldLabel
    fingerprint: str


class KeptLabels(BaseModel):
    # By survey, then by id.
    surveys: dict[str, dict[str, Kept]] = {}

    @classmethod
    def read(cls, folder: RunFolder) -> "KeptLabels":
        file = folder.kept_labels
        return load_stored(cls, file, "a run's list of labels") if file.exists() else cls()

    def store(self, folder: RunFolder) -> None:
        write_whole(folder.kept_labels, self.model_dump_json(exclude_defaults=True).encode())

    def add(self, survey: str, before: Item, after: Item) -> None:
        own = self.surveys.setdefault(survey, {})
        over = GoldLabel.of(before)
        if (kept := own.get(before.id)) and kept.label == over:
            over = kept.over
        own[before.id] = Kept(label=GoldLabel.of(after), over=over, fingerprint=fingerprint(after))

    def on(self, survey: str, item: Item) -> Item:
        kept = self.surveys.get(survey, {}).get(item.id)
        if kept and kept.over == GoldLabel.of(item) and kept.fingerprint == fingerprint(item):
            return kept.label.put_on(item)
        return item
