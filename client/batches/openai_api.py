"""OpenAI's batch API, which some other hosts also offer."""

import json
from collections.abc import Sequence
from dataclasses import replace

from voirdire.client.batches import lines
from voirdire.client.batches.journal import Job, Row
from voirdire.client.batches.service import Ended, Service, recent
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.openai_sdk import Http
from voirdire.client.providers.wire import Json
from voirdire.files import json_lines

_OVER = ("completed", "expired", "failed", "cancelled")


class OpenAIBatches(Service):
    most_rows = 50_000
    most_bytes = 190_000_000

    def __init__(self, model: str, http: Http) -> None:
        self._model, self.http = model, http

    def line(self, row: Row) -> Json:
        return lines.request_line(row, self._model)

    async def submit(self, job: Job, written: Sequence[Json]) -> str:
        try:
            file = await self.http.upload(f"voirdire-{job.name}.jsonl", json_lines(written))
        except CallError as error:
            raise replace(error, sent=False) from None  # A file alone starts nothing.
        body = {
            "input_file_id": file,
            "endpoint": written[0]["url"],
            "completion_window": "24h",
            "metadata": {"voirdire": job.name},
        }
        return str((await self.http.post("/batches", body))["id"])

    async def candidates(self, job: Job) -> list[str]:
        listed = await recent(self.http, "/batches", "after", job, lambda b: b["created_at"])
        return [b["id"] for b in listed if (b.get("metadata") or {}).get("voirdire") == job.name]

    async def ended(self, batch: str, job: Job) -> Ended | None:
        state = json.loads(await self.http.get(f"/batches/{batch}"))
        if state["status"] not in _OVER:
            return None
        results: dict[str, Json | CallError] = {}
        # Either file is missing if no row belongs in it.
        for file in filter(None, (state.get("error_file_id"), state.get("output_file_id"))):
            found = lines.downloaded(await self.http.get(f"/files/{file}/content"))
            results |= {key: lines.result(line) for key, line in found.items()}
        if state["status"] == "failed":
            return Ended(results, json.dumps(state.get("errors") or "it failed"))
        return Ended(results, "it was cancelled" if state["status"] == "cancelled" else "")
