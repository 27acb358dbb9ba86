"""Anthropic's batch API. litellm cannot create a batch, but it writes and reads each row."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import httpx

from voirdire.client.batches import lines
from voirdire.client.batches.journal import Job, Row
from voirdire.client.batches.service import Ended, Service, recent
from voirdire.client.providers.caching import CacheMarks
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.litellm_sdk import call_error, parted, sdk
from voirdire.client.providers.openai_sdk import Http
from voirdire.client.providers.wire import Json

_PATH = "/v1/messages/batches"
_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


class AnthropicBatches(Service):
    most_rows = 100_000
    most_bytes = 240_000_000

    def __init__(
        self, model: str, key: str, headers: Mapping[str, str], extra: Collection[str]
    ) -> None:
        # The variables that litellm reads for single calls, so that both go to one place.
        root = os.environ.get("ANTHROPIC_API_BASE") or os.environ.get("ANTHROPIC_BASE_URL")
        root = (root or "https://api.anthropic.com").rstrip("/").removesuffix("/v1/messages")
        self.http = Http(
            root, None, {"x-api-key": key, "anthropic-version": "2023-06-01", **headers}
        )
        self._extra, self._marks = extra, CacheMarks()
        self._model, self._format = model, sdk.AnthropicConfig()
        # litellm adds to these what a row's features call for.
        self._headers: dict[str, str] = {}

    def line(self, row: Row) -> Json:
        parameters, extra = parted(row.parameters, self._extra)
        messages = self._marks.marked(row.body["messages"])
        try:
            chosen = sdk.utils.get_optional_params(
                model=self._model,
                custom_llm_provider="anthropic",
                drop_params=False,
                **parameters,
            )
            chosen.pop("json_mode", None)
            params = self._format.transform_request(
                self._model, messages, chosen, {}, self._headers
            )
        except Exception as error:
            raise CallError(call_error(error).message, 400, sent=False) from None
        return {"custom_id": row.id, "params": params | extra}

    async def submit(self, job: Job, written: Sequence[Json]) -> str:
        return str((await self.http.post(_PATH, {"requests": written}, self._headers))["id"])

    async def candidates(self, job: Job) -> list[str]:
        """A batch carries no label here. Its size narrows the search, and its results decide."""
        listed = await recent(self.http, _PATH, "after_id", job, _created)
        kept = (batch for batch in listed if not batch.get("archived_at"))
        return [b["id"] for b in kept if sum(b["request_counts"].values()) == len(job.rows)]

    async def ended(self, batch: str, job: Job) -> Ended | None:
        state = json.loads(await self.http.get(f"{_PATH}/{batch}"))
        if state["processing_status"] != "ended":
            return None
        found = lines.downloaded(await self.http.get(f"{_PATH}/{batch}/results"))
        ours = [(row, found[row.id]["result"]) for row in job.rows if row.id in found]
        cancelled = ours and state.get("cancel_initiated_at")
        results = {row.id: self._result(row, result) for row, result in ours}
        return Ended(results, "it was cancelled" if cancelled else "")

    def _result(self, row: Row, result: Any) -> Json | CallError:
        if result["type"] != "succeeded":
            error = result.get("error") or {}
            kind = error.get("error", error).get("type")
            return CallError(json.dumps(error) if error else result["type"], _STATUS.get(kind, 500))
        try:
            completion: Json = self._format.transform_parsed_response(
                result["message"],
                httpx.Response(200),
                sdk.ModelResponse(),
                json_mode="response_format" in row.parameters,
            ).model_dump(warnings=False)
        except Exception as error:
            return CallError(call_error(error).message)
        return completion


def _created(batch: Json) -> float:
    return datetime.fromisoformat(batch["created_at"]).timestamp()
