"""Rounds as files: the user carries the requests to an engine, and brings its results back."""

from collections.abc import Sequence
from pathlib import Path

from voirdire.client.batches import lines
from voirdire.client.batches.awaiting import EXPORTED, AwaitingResultsError
from voirdire.client.batches.journal import Job
from voirdire.client.batches.rounds import Rounds, RunContext
from voirdire.client.providers.credentials import Secrets
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.wire import Json
from voirdire.errors import InputError
from voirdire.files import json_lines, write_whole
from voirdire.types import Request


class FileRounds(Rounds):
    def __init__(
        self, run: RunContext, model: str, export: Path | None, imports: Sequence[Path]
    ) -> None:
        super().__init__(run, "the batch engine", Secrets(None, None))
        self._model = model
        self._export = (export or run.folder.path / "requests.jsonl").expanduser()
        self._job = next(iter(self._left_over), Job([], self._negotiation, EXPORTED))
        self._job.learned = self._negotiation
        paths = [path.expanduser() for path in imports]
        if self._export.resolve() in [path.resolve() for path in paths]:
            raise InputError("`--export-batch` would overwrite the file of `--import-batch`.")
        self._results: dict[str, Json | CallError] = {}
        for path in paths:
            try:
                found = dict(lines.decode(path.read_bytes()))
            except OSError as error:
                raise InputError(f"Cannot read `{path}`: {error.strerror}.") from None
            found = {key: line for key, line in found.items() if {"response", "error"} & {*line}}
            # Once a run is finished, its last command may be repeated.
            finished = self._answered and not self._job.rows
            if not (finished or any(row.id in found for row in self._job.rows)):
                raise InputError(
                    f"`{path}` holds no result for the requests that `{run.folder.path}` is "
                    "waiting for. It may be of an earlier round, or of another `--out`."
                )
            self._results |= {key: lines.result(line) for key, line in found.items()}

    async def _catch_up(self) -> None:
        job, results, self._results = self._job, self._results, {}
        if results:
            fatal = self._take(job, results, {})
            job.rows = [row for row in job.rows if row.id not in results]
            if job.rows:
                job.store(self._run.folder)
            else:
                job.finish(self._run.folder)
            if fatal:
                raise fatal

    def _is_due(self, request: Request) -> bool:
        # Each round is a sitting of its own, so a rejected row would be exported without end.
        record = self._stored(request)
        rejected = record and record.failure and record.failure.kind == "rejected"
        return not rejected and super()._is_due(request)

    async def _send(self, due: Sequence[Request]) -> None:
        job, budget = self._job, self._run.meter.budget
        # A row keeps its id until it is answered, so results that come late still fit.
        waiting = {row.request.identity for row in job.rows}
        for row in (self._row(request) for request in due if request.identity not in waiting):
            if refusal := budget.refusal(claim := self._claim(row)):
                if not job.rows:
                    raise refusal
                break
            budget.hold(claim)
            job.rows.append(row)
        job.store(self._run.folder)
        exported = (lines.request_line(row, self._model) for row in job.rows)
        write_whole(self._export, json_lines(exported))
        raise AwaitingResultsError(
            f"The next requests, {len(job.rows):,} in all, are in `{self._export}`. Run them, "
            "and give their results to `--import-batch`."
        )
