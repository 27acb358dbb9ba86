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
from pydantic import TypeAdapter, ValidationError

from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.types import Item, Key, Message, Record, Request

_LOCK = ".lock"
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


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "manifest.json"
        self._items = path / "items.jsonl"
        # The user's own columns for those items, with the ones that no prompt uses.
        self.columns = path / "item_columns.json"
        self._log = path / "records.jsonl"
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
        write_whole(self._items, chain.from_iterable(starmap(item_lines, items.items())))

    def read_items(self) -> dict[str, list[Item]]:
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
        if not self._log.exists():
            return
        with self._log.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield _RECORD.validate_json(line)
                except ValidationError:
                    if not line.endswith(b"\n"):
                        return  # A crash cut the last line short; its call is made again.
                    raise InputError(
                        f"Line {number} of `{self._log}` is damaged. "
                        "Delete that line, and resuming will make its call again."
                    ) from None
                self._intact += len(line)

    def forget_records(self) -> None:
        self.records.clear()
        self._intact = 0

    def remove(self) -> None:
        """Take back a run that brought no reply, so that a failed start leaves no litter."""
        for file in (self._items, self.columns, self._log, self.manifest):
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
        line = _RECORD.dump_json(record, exclude_defaults=True) + b"\n"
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


def _begun(request: Request) -> tuple[Message, ...]:
    """The turn that the reply continues, if any. The reply cannot be read without it."""
    last = request.messages[-1:]
    return last if last and last[0].role == "assistant" else ()
