"""The files of a run folder. A record is on disk before anything else sees it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import FileIO
from itertools import chain, starmap
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError

from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.types import Item, Key, Message, Record, Request

_LOCK = ".lock"
_COLUMNS = "item_columns.json"
_RECORD = TypeAdapter(Record)
_ITEM = TypeAdapter(tuple[str, Item])


@contextmanager
def held(folder: Path, busy: Exception) -> Iterator[None]:
    """The folder, made if need be, for this process alone."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        lock.release()


def item_lines(survey: str, items: Sequence[Item]) -> Iterator[bytes]:
    return (_ITEM.dump_json((survey, item), exclude_defaults=True) + b"\n" for item in items)


class _Loan(BaseModel):
    # Relative to the folder that borrows.
    folder: str
    # By survey, the ids of the items. None for all.
    ids: dict[str, set[str] | None]

    def taken(self, items: Mapping[str, list[Item]]) -> dict[str, list[Item]]:
        return {
            survey: [item for item in items.get(survey, ()) if ids is None or item.id in ids]
            for survey, ids in self.ids.items()
        }


def _loan_of(lender: "RunFolder", items: Mapping[str, Sequence[Item]], home: Path) -> _Loan | None:
    """None unless the lender has exactly these items."""
    stored = lender.read_items()
    ids = {
        survey: None if len(some) == len(stored.get(survey, ())) else {item.id for item in some}
        for survey, some in items.items()
    }
    loan = _Loan(folder=Path(os.path.relpath(lender.path, home)).as_posix(), ids=ids)
    return loan if loan.taken(stored) == {k: list(some) for k, some in items.items()} else None


class RunFolder:
    def __init__(self, path: Path, lender: "RunFolder | None" = None) -> None:
        """Items that the `lender` has stored are not stored again."""
        self.path = path
        self._lender = lender
        self._loan = path / "borrowed_items.json"
        self.manifest = path / "manifest.json"
        self._items = path / "items.jsonl"
        self._log = path / "records.jsonl"
        # The records of rows that were edited or removed.
        self._set_aside = path / "set_aside.jsonl"
        # Both files as `reassign` is to leave them.
        self._next_log = path / ".records.staged"
        self._next_set_aside = path / ".set_aside.staged"
        self.draws = path / "draws.json"
        # A copy of each file that `report --gold` was given, and what they all come to.
        self.label_files = path / "labels"
        self.kept_labels = self.label_files / "kept.json"
        # One file for each batch whose replies have not been read yet.
        self.batches = path / "batches"
        # By survey, item and key. A later record of the same request replaces a failure.
        # Their prompts stay on disk: they would take most of the memory, and plans rebuild them.
        self.records: defaultdict[str, defaultdict[str, dict[Key, Record]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._intact = 0
        # Set for a run that ended with a reply to every call, so that nothing need be planned.
        self.finished = False
        self._broken: OSError | None = None
        # Open only while `appending`.
        self._file: FileIO | None = None

    @property
    def pending(self) -> list[Path]:
        return sorted(self.batches.glob("*.json"))

    @property
    def count(self) -> int:
        return sum(1 for _ in self.all_records())

    @property
    def has_items(self) -> bool:
        return self._items.exists()

    @property
    def has_replies(self) -> bool:
        return any(record.reply for record in self.all_records())

    @contextmanager
    def locked(self) -> Iterator[None]:
        with held(self.path, InputError(f"Another process is using the run in `{self.path}`.")):
            try:
                yield
            finally:
                if not (self.manifest.exists() or self._log.exists()):
                    with suppress(OSError):
                        (self.path / _LOCK).unlink()
                        self.path.rmdir()

    def write_items(self, items: Mapping[str, Sequence[Item]]) -> None:
        if self._lender and (loan := _loan_of(self._lender, items, self.path)):
            write_whole(self._loan, loan.model_dump_json().encode())
            self._items.unlink(missing_ok=True)
        else:
            write_whole(self._items, chain.from_iterable(starmap(item_lines, items.items())))

    @property
    def columns(self) -> Path:
        """The user's own columns for the items, with those that no prompt uses."""
        loan = self._borrowed()
        return RunFolder(self.path / loan.folder).columns if loan else self.path / _COLUMNS

    def _borrowed(self) -> _Loan | None:
        if self._items.exists():
            return None
        try:
            return _Loan.model_validate_json(self._loan.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def read_items(self) -> dict[str, list[Item]]:
        if loan := self._borrowed():
            return loan.taken(RunFolder(self.path / loan.folder).read_items())
        items = defaultdict(list)
        try:
            for line in self._items.read_bytes().splitlines():
                survey, item = _ITEM.validate_json(line)
                items[survey].append(item)
        except (FileNotFoundError, ValidationError):
            raise InputError(f"`{self._items}` is missing or damaged.") from None
        return items

    def read_records(self) -> None:
        self.records.clear()
        for record in self.stored():
            # Nothing else holds it yet, and copies would take a seventh of a resume's time.
            object.__setattr__(record.request, "messages", _begun(record.request))
            self._index(record)

    def stored(self) -> Iterator[Record]:
        """Every record on disk, with its prompt."""
        self._intact = 0
        for record, size in _lines_of(self._log):
            if record:
                yield record
            self._intact += size

    def ever_stored(self) -> Iterator[Record]:
        """Those in use, and then those that were set aside."""
        aside = self._next_set_aside if self._half_reassigned else self._set_aside
        lines = chain(_lines_of(self._log), _lines_of(aside))
        return (record for record, _ in lines if record)

    def reassign(self, owners: Mapping[int, str]) -> None:
        """Keep in use the records at these places of `ever_stored`, each for the item named.

        Two files change, and the log's rename decides for both. So after a crash at any point,
        `ever_stored` gives each record once.
        """
        self._finish_reassigning()
        kept = (
            replace(record, request=replace(record.request, item=owners[n]))
            for n, record in enumerate(self.ever_stored())
            if n in owners
        )
        write_whole(self._next_log, map(_line, kept), durable=True)
        others = (record for n, record in enumerate(self.ever_stored()) if n not in owners)
        write_whole(self._next_set_aside, map(_line, others), durable=True)
        self._next_log.replace(self._log)
        self._finish_reassigning()
        self._intact = self._log.stat().st_size

    @property
    def _half_reassigned(self) -> bool:
        return self._next_set_aside.exists() and not self._next_log.exists()

    def _finish_reassigning(self) -> None:
        if self._half_reassigned:
            self._next_set_aside.replace(self._set_aside)
            if not self._set_aside.stat().st_size:
                self._set_aside.unlink()

    def forget_records(self) -> None:
        self.records.clear()
        self._intact = 0

    def remove(self) -> None:
        """Take back a run that brought no reply, so that a failed start leaves no litter."""
        designed = (self._items, self._loan, self.path / _COLUMNS, self.draws)
        for file in (*designed, self._log, self.manifest):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.batches.rmdir()

    @contextmanager
    def appending(self) -> Iterator[None]:
        self._broken = None
        with self._log.open("a+b", buffering=0) as self._file:
            self._file.truncate(self._intact)
            self._file.seek(max(0, self._intact - 1))
            if self._file.read(1) not in (b"", b"\n"):
                self._file.write(b"\n")
            self._intact = self._file.tell()
            yield

    def append(self, record: Record) -> None:
        assert self._file
        line = _line(record)
        # A full disk cuts a line short. Nothing may follow it, even if room comes free.
        if self._broken:
            raise self._broken
        try:
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            self._broken = OSError(error.errno, error.strerror, str(self._log))
            raise self._broken from None
        self._intact += written
        self.remember(record)

    def sync(self) -> None:
        assert self._file
        os.fsync(self._file.fileno())

    def all_records(self) -> Iterator[Record]:
        for survey in self.records.values():
            for records in survey.values():
                yield from records.values()

    def remember(self, record: Record) -> None:
        request = replace(record.request, messages=_begun(record.request))
        self._index(replace(record, request=request))

    def _index(self, record: Record) -> None:
        request = record.request
        self.records[request.survey][request.item][request.key] = record


def _line(record: Record) -> bytes:
    return _RECORD.dump_json(record, exclude_defaults=True) + b"\n"


def _lines_of(log: Path) -> Iterator[tuple[Record | None, int]]:
    """Each with its size in bytes. A blank line has no record."""
    if not log.exists():
        return
    with log.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                yield _RECORD.validate_json(line) if line.strip() else None, len(line)
            except ValidationError:
                if not line.endswith(b"\n"):
                    return  # A crash cut the last line short; its call is made again.
                raise InputError(
                    f"Line {number} of `{log}` is damaged. "
                    "Delete that line, and resuming will make its call again."
                ) from None


def _begun(request: Request) -> tuple[Message, ...]:
    """The turn that the reply continues, if any. The reply cannot be read without it."""
    last = request.messages[-1:]
    return last if last and last[0].role == "assistant" else ()
