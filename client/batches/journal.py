"""A batch on disk. It is written before it is sent, so that a restart never pays for it twice."""

from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex

from pydantic import TypeAdapter, ValidationError

from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.wire import Json
from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.types import Adaptations, Request


@dataclass(frozen=True)
class Row:
    request: Request
    # What is sent beside the messages.
    parameters: Json
    adaptations: Adaptations
    # Random, so that no other run's results can be taken for this one's.
    id: str = field(default_factory=lambda: token_hex(12))

    @property
    def body(self) -> Json:
        return {"messages": [turn.as_chat() for turn in self.request.messages], **self.parameters}


@dataclass
class Job:
    rows: list[Row]
    # What had been learned about the endpoint, for the next sitting to start from.
    learned: Negotiation
    name: str = field(default_factory=lambda: token_hex(8))
    started: str = field(default_factory=now)
    # The vendor's id. None while it is unknown whether the batch arrived.
    id: str | None = None

    def path(self, folder: RunFolder) -> Path:
        return folder.batches / f"{self.name}.json"

    def store(self, folder: RunFolder) -> None:
        folder.batches.mkdir(exist_ok=True)
        write_whole(self.path(folder), TypeAdapter(Job).dump_json(self), durable=True)

    def finish(self, folder: RunFolder) -> None:
        folder.sync()
        self.path(folder).unlink(missing_ok=True)


def read_job(path: Path) -> Job:
    try:
        return TypeAdapter(Job).validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"`{path}` is damaged. Delete it to make its calls again.") from None
