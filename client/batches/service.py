"""What a vendor's batch API must do."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from voirdire.client.batches.journal import Job, Row
from voirdire.client.batches.rounds import Results
from voirdire.client.providers.openai_sdk import Http
from voirdire.client.providers.wire import Json

# How far this machine's clock may be ahead of the vendor's, in seconds.
_SKEW = 86_400


@dataclass(frozen=True)
class Ended:
    results: Results
    # What befell the batch as a whole, if it was refused or cancelled.
    problem: str = ""


class Service(ABC):
    """Each method may raise `CallError`."""

    most_rows: int
    most_bytes: int
    http: Http

    @abstractmethod
    def line(self, row: Row) -> Json: ...

    @abstractmethod
    async def submit(self, job: Job, written: Sequence[Json]) -> str: ...

    @abstractmethod
    async def candidates(self, job: Job) -> list[str]:
        """The batches at the vendor that may be this job, the newest first."""

    @abstractmethod
    async def ended(self, batch: str, job: Job) -> Ended | None:
        """None while it runs."""


async def recent(
    http: Http, path: str, cursor: str, job: Job, created: Callable[[Json], float]
) -> list[Json]:
    """The account's batches, newest first, at least as far back as the job."""
    since, listed = datetime.fromisoformat(job.started).timestamp() - _SKEW, list[Json]()
    while True:
        after = {cursor: listed[-1]["id"]} if listed else {}
        page = json.loads(await http.get(path, limit=100, **after))
        listed += page["data"]
        if not (page["data"] and page.get("has_more")) or created(listed[-1]) < since:
            return listed
