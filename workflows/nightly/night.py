"""One night against a baseline: what to ask next, and what the replies so far show."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from voirdire.audits.base.result import Result
from voirdire.audits.catalog import survey_of
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.stats.gate import looks
from voirdire.types import Item, Record, derive_seed
from voirdire.workflows.nightly.gate import REPEATS, Named, Sequential, Watch
from voirdire.workflows.nightly.history import History
from voirdire.workflows.nightly.reference import Reference, answered, failed_share, scores_of
from voirdire.workflows.run.manifest import Manifest, NightTerms

# Beyond this share of failed calls, over the baseline's, the night is an outage.
_MOST_FAILED = 0.02


def repeats_of(night: RunFolder, lender: RunFolder | None = None) -> list[RunFolder]:
    """Where a night keeps the further asks of its rare classes."""
    return [RunFolder(night.path / "repeats" / f"run-{n}", lender) for n in range(1, REPEATS + 1)]


def terms_of(manifest: Manifest) -> NightTerms:
    if manifest.night is None:
        raise InputError("The night's `manifest.json` is damaged: it names no baseline.")
    return manifest.night


@dataclass
class Night:
    reference: Reference
    manifest: Manifest
    folder: RunFolder
    repeats: Sequence[RunFolder]
    watched: list[Watch]
    # Under `--batch`, a look is a round that may take a day.
    few_looks: bool
    notes: list[str]
    # By audit, on the largest random sample weighed so far.
    results: dict[str, Result] = field(default_factory=dict)
    # The surveys whose repeats could not be used.
    unrepeated: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        reference: Reference,
        manifest: Manifest,
        folders: Sequence[RunFolder],
        history: History,
    ) -> "Night":
        """`folders` are the night's own, and then those of its repeats."""
        terms = terms_of(manifest)
        # A night from before classes and groups were watched did not ask what they would need.
        watched = reference.watch(
            manifest, terms.margin, terms.alarms, split=terms.earlier is not None
        )
        earlier, notes = [], []
        for number in terms.earlier or ():
            if (folder := history.night(number)).manifest.exists():
                folder.read_records()
                earlier.append(reference.read(folder, manifest)[1])
            else:
                notes.append(f"The replies of night {number} are gone, so they do not add up.")
        return cls(
            reference=reference,
            manifest=manifest,
            folder=folders[0],
            repeats=folders[1:],
            watched=[watch.recalling(earlier) for watch in watched],
            few_looks=terms.batch,
            notes=notes,
        )

    @cached_property
    def tests(self) -> dict[str, Sequential]:
        found = {}
        for name, items in self.reference.items.items():
            # Drawn before the first call, and anew each night: files are often sorted.
            place = partial(derive_seed, self.manifest.parts[name].survey.draw, "order")
            found[name] = Sequential(
                watched=[watch for watch in self.watched if survey_of(watch.audit) == name],
                order=sorted((item.id for item in items), key=place),
                sizes=looks(len(items), few=self.few_looks),
            )
        return found

    def test_of(self, audit: str) -> Sequential:
        return self.tests[survey_of(audit)]

    @property
    def finished(self) -> bool:
        return all(test.finished for test in self.tests.values()) and not self.unrepeated

    def all_records(self) -> Iterator[Record]:
        for folder in (self.folder, *self.repeats):
            yield from folder.all_records()

    def pacing(self, name: str, _: Sequence[Item] = ()) -> Iterable[Sequence[Item]]:
        portions = self.tests[name].portions(partial(self._look, name))
        return (self._items(name, ids) for ids in portions)

    @property
    def repeating(self) -> dict[str, list[Item]]:
        """By survey, the items to ask again. A night that has failed or broken off needs none."""
        if not self.finished or any(test.regressed for test in self.tests.values()):
            return {}
        due = {name: test.repeating for name, test in self.tests.items()}
        return {name: self._items(name, ids) for name, ids in due.items() if ids}

    def repeat_pacing(self, name: str, _: Sequence[Item]) -> Iterable[Sequence[Item]]:
        return [items] if (items := self.repeating.get(name)) else []

    def weigh_repeats(self) -> None:
        for name, items in self.repeating.items():
            found = [one for folder in self.repeats if (one := self._score(name, items, folder))]
            if len(found) == REPEATS:
                self.tests[name].weigh_repeats([scores for _, scores in found])
            else:
                self.unrepeated.append(name)

    def replay(self) -> None:
        """Weigh what is stored, as the night did."""
        for name in self.tests:
            list(self.pacing(name))
        self.weigh_repeats()
        if not self.manifest.stopped and terms_of(self.manifest).earlier is None:
            # It stopped under wider margins. What today's would ask for is undecided, not missing.
            for test in self.tests.values():
                test.finished = bool(test.asked)

    def _items(self, name: str, ids: Sequence[str]) -> list[Item]:
        items = {item.id: item for item in self.reference.items[name]}
        return [items[key] for key in ids]

    def _look(self, name: str, ids: list[str]) -> Named | None:
        if not (found := self._score(name, self._items(name, ids), self.folder)):
            return None
        results, scores = found
        # Items that were added for one class or group would tilt the audit's own estimates.
        if ids != self.tests[name].order[: len(ids)]:
            results = {
                a: replace(self.results[a], counts=r.counts, itemised=r.itemised)
                for a, r in results.items()
            }
        self.results |= results
        return scores

    def _score(
        self, name: str, items: Sequence[Item], folder: RunFolder
    ) -> tuple[dict[str, Result], Named] | None:
        records = folder.records[name]
        if len(answered(self.manifest, name, items, records)) < len(items):
            return None
        usual = failed_share(self.reference.folders[-1].records[name], items)
        if failed_share(records, items) > usual + _MOST_FAILED:
            return None
        return scores_of(self.manifest, name, items, records, self.reference.anchors)
