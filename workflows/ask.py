"""Putting one question to a model until the vote is settled."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from pydantic_core import from_json, to_json

from voirdire.audits.cisc.asking import Answer, AskSurvey
from voirdire.audits.paths.rating import PATH
from voirdire.changes import changes
from voirdire.client.callees import Callees, budget_of, collector
from voirdire.client.consent import Quote, Tally, clear
from voirdire.client.prices import known_cost, total_cost
from voirdire.client.store import RunFolder
from voirdire.errors import InputError, ProviderError
from voirdire.files import write_whole
from voirdire.types import SUBJECT, Item, ItemRecords, Record, Request, adaptation_notes
from voirdire.wording import counted, dollars, quoted
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.folders import run_folder


class IncompleteAnswerError(ProviderError):
    """The vote was stopped before it was settled. `answer` is how it stood."""

    def __init__(self, cause: str, answer: Answer) -> None:
        super().__init__(cause)
        self.answer = answer


@dataclass(frozen=True)
class Question:
    item: Item
    survey: AskSurvey
    callees: Callees

    @property
    def quote(self) -> Quote:
        """If the vote stays close to the last path."""
        survey = self.survey
        tally = Tally()
        for path in survey.paths(self.item, survey.samples):
            tally.add(path, survey.usual_reply(path), survey.follow_ups())
        return tally.at_most(self.callees)

    def plan(self, item: Item, records: ItemRecords) -> Iterable[Request]:
        # A stop or an expired batch can leave gaps, and the vote counts on there being none.
        drawn = max((key.repeat + 1 for key in records), default=0)
        gaps = [path for path in self.survey.paths(item, drawn) if path.key not in records]
        return gaps or self.survey.adapted({item.id: records}).plan(item, records)


async def put(question: Question, watcher: Watcher) -> Answer:
    item = question.item
    survey = question.survey
    callees = question.callees
    settings = callees.settings
    folder = run_folder(settings)
    budget = budget_of(settings)
    stored = bool(settings.out or settings.batch)
    keep = folder.append if stored else folder.remember
    watcher.quoted(question.quote)
    with _kept(question, folder) if stored else nullcontext():
        records = folder.records[survey.name][item.id]
        earlier = known_cost(callees.prices, records.values())

        def unrecorded() -> float:
            return budget.beyond(known_cost(callees.prices, records.values()) - earlier)

        async with collector(callees, budget, folder, keep, watcher.waiting) as calls:
            clear(question.quote, [callees], budget, watcher.consents)
            try:
                await calls.collect(question.plan, [item], lambda _: records)
            except ProviderError as error:
                answer = replace(
                    _conclude(question, list(records.values()), unrecorded()), settled=False
                )
                hint = f" To go on, repeat the command with `--out {folder.path}`."
                raise IncompleteAnswerError(f"{error}{hint if stored else ''}", answer) from None
    answer = _conclude(question, list(records.values()), unrecorded())
    failure = next((record.failure for record in records.values() if record.failure), None)
    if failure and answer.answer is None:
        raise (InputError if failure.kind == "rejected" else ProviderError)(answer.notes[-1])
    return answer


def _conclude(question: Question, records: list[Record], unrecorded: float) -> Answer:
    item = question.item
    by_key = {record.request.key: record for record in records}
    answer = question.survey.adapted({item.id: by_key}).conclude(item, by_key)
    notes = adaptation_notes(record.reply for record in records)
    paths = [r.reply for r in records if r.reply and r.request.key.condition == PATH]
    if cut := sum(path.finish == "truncated" for path in paths):
        notes.append(f"{counted(cut, 'path')} ran into the token limit. Raise `--max-tokens`.")
    if failures := [record.failure for record in records if record.failure]:
        notes.append(f"{counted(len(failures), 'call')} failed: {quoted(failures[0].message, 300)}")
    if unrecorded >= 0.005:
        notes.append(f"Up to {dollars(unrecorded)} more may have been billed than replies show.")
    cost = total_cost(question.callees.prices, records)
    return replace(answer, calls=len(records), cost=cost, notes=(*answer.notes, *notes))


def _differs(stored: bytes, wanted: bytes) -> bool:
    try:
        return any(
            any(changes(*pair)) for pair in zip(from_json(stored), from_json(wanted), strict=True)
        )
    except (ValueError, TypeError):
        return True


@contextmanager
def _kept(question: Question, folder: RunFolder) -> Iterator[None]:
    """The folder holds the replies to one question, asked in one way."""
    asked = (question.item, question.callees.targets[SUBJECT], question.survey)
    described = to_json(asked, indent=2)
    file = folder.path / "question.json"
    with folder.locked():
        if not file.exists() and not any(folder.path.glob("[!.]*")):
            write_whole(file, described)
        if not file.exists() or _differs(file.read_bytes(), described):
            raise InputError(
                f"{quoted(folder.path, 200)} holds something other than this question with these "
                "settings. Choose another `--out`."
            )
        folder.read_records()
        with folder.appending():
            yield
