"""From the records of sampled paths to a pool of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from voirdire.audits.base.checks import tally
from voirdire.audits.base.groups import groups_of
from voirdire.audits.base.settings import Analysis
from voirdire.audits.marking.grader import is_grading
from voirdire.audits.paths.pool import Overhead, Path, Pool, build_pool
from voirdire.audits.paths.rating import PATH, Rated, Sampled
from voirdire.audits.paths.settings import Method
from voirdire.types import Item, ItemRecords, Record, Records, Usage


@dataclass(frozen=True)
class PoolReader:
    records: Records
    analysis: Analysis
    # As `PathSurvey.path` and `PathSurvey.prompt`.
    path: Callable[[Item, int, ItemRecords, str | None], tuple[Path, Rated] | None]
    prompt: Callable[[Item], str]
    sampled: Sampled
    levels: tuple[int, ...]
    self_graded: bool

    def pool(self, items: Sequence[Item], size: int, counted: int = 0) -> Pool:
        """Of each item's first paths. The calls of the first `counted` are another pool's."""
        numbers = range(size)
        rater = self.sampled.rater
        calls: list[tuple[Record, bool]] = []
        paths: list[list[Path]] = []
        masses = []
        for item in items:
            of_item = self.records.get(item.id, {})
            drawn = {n: self.path(item, n, of_item, self.analysis.reply_field) for n in numbers}
            read = {n: found for n, found in drawn.items() if found}
            paths.append([path for path, _ in read.values()])
            masses += [rated.mass for _, rated in read.values() if rated.mass is not None]
            for key, record in of_item.items():
                # A grader's calls have the number 0, so the first paths count them all.
                if counted <= key.repeat < size:
                    calls.append((record, _is_usable(record, read.get(key.repeat))))
        notes = rater.notes(fmean(masses) if masses else None)
        groups = groups_of(items, self.analysis.group_by) or [""] * len(items)
        asked = [(self.prompt(i), i.gold, group) for i, group in zip(items, groups, strict=True)]
        pool = build_pool(items, paths, rater.methods, tally(len(items), calls), asked)
        pool.marks.own_data = not self.levels
        pool.marks.self_graded = self.self_graded
        failed = [i for i, own in zip(items, paths, strict=True) for _ in numbers[len(own) :]]
        return replace(
            pool,
            planned=pool.planned + len(failed),
            failed=failed,
            levels=self.levels,
            notes=notes + pool.notes + self._copies(paths),
            overheads=self._overheads([record for record, _ in calls]),
            survey=self.sampled,
        )

    def _copies(self, paths: Sequence[list[Path]]) -> list[str]:
        alike = [len({path.text for path in some}) == 1 for some in paths if len(some) > 1]
        if not self.sampled.decoding.temperature or len(alike) < 5 or fmean(alike) < 0.95:
            return []
        return [
            "The paths of each question were identical, so voting could change nothing. The server "
            "may ignore `temperature`; `voirdire probe` shows that."
        ]

    def _overheads(self, records: list[Record]) -> dict[str, Overhead]:
        """Call for call: without gold answers, a user cannot spare ratings as an audit does."""
        usages: defaultdict[str | None, list[Usage | None]] = defaultdict(list)
        for record in records:
            if record.reply:
                usages[record.request.key.condition].append(record.reply.usage)
        rater = self.sampled.rater
        price = self.analysis.price

        def share(method: Method, cost: Callable[[Usage], float]) -> float | None:
            both = (usages[PATH], usages[rater.condition(method)])
            path, rating = (fmean([cost(one) for one in side if one] or [0]) for side in both)
            return rating / path if path and not any(None in side for side in both) else None

        return {
            method: Overhead(
                share(method, lambda usage: usage.prompt - usage.cached + usage.completion),
                share(method, price.of) if price else None,
            )
            for method in rater.methods
        }


def _is_usable(record: Record, read: tuple[Path, Rated] | None) -> bool:
    key = record.request.key
    if is_grading(key):
        return bool(record.reply)
    if not (record.reply and read):
        return False
    return bool(read[0].answer) if key.condition == PATH else key.condition not in read[1].unread
