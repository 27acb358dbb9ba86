"""OpenAI's and Anthropic's batch APIs. Results come in reverse order."""

import json
import time
from datetime import UTC, datetime

from aiohttp import web

# A script returns this for a row that the batch did not get to in time.
EXPIRED = object()


class FakeBatches:
    def __init__(self, answer, completion, anthropic_message):
        self._answer, self._wraps = answer, (completion, anthropic_message)
        self.files, self.created, self.polls = {}, [], 0
        # Each hook may return a response, which is then sent in place of the usual one.
        self.before_creating = self.after_creating = self.polled = lambda batch: None

    def add_routes(self, router):
        router.add_post("/v1/files", self._upload)
        router.add_get("/v1/files/{id}/content", self._content)
        router.add_get("/v1/messages/batches/{id}/results", self._content)
        for path, create in (("batches", self._openai), ("messages/batches", self._anthropic)):
            router.add_post(f"/v1/{path}", self._creating(create))
            router.add_get(f"/v1/{path}", self._list)
            router.add_get(f"/v1/{path}/{{id}}", self._poll)

    def _store(self, lines, name=None):
        name = name or f"file-{len(self.files)}"
        self.files[name] = "".join(json.dumps(line) + "\n" for line in reversed(lines))
        return name if lines else None

    async def _upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        lines = [json.loads(line) for line in form["file"].file.read().splitlines()]
        return web.json_response({"id": self._store(lines[::-1])})

    async def _content(self, request):
        return web.Response(text=self.files[request.match_info["id"]])

    async def _list(self, request):
        return web.json_response({"data": self.created[::-1], "has_more": False})

    async def _poll(self, request):
        self.polls += 1
        batch = next(batch for batch in self.created if batch["id"] == request.match_info["id"])
        return _either(self.polled(batch), batch)

    def _creating(self, create):
        async def handle(request):
            body = await request.json()
            if (early := self.before_creating(body)) is not None:
                return early
            batch = {"id": f"batch_{len(self.created)}"}
            self.created.append(batch)
            batch |= await create(batch["id"], body, request)
            return _either(self.after_creating(batch), batch)

        return handle

    async def _openai(self, name, body, request):
        good, bad = [], []
        for line in map(json.loads, self.files[body["input_file_id"]].splitlines()):
            assert (line["method"], line["url"]) == ("POST", body["endpoint"])
            reply = await self._answer(self._wraps[0], line["body"], request)
            (good if isinstance(reply, dict) else bad).append(result_line(line, reply))
        return {
            "status": "expired" if any(line["error"] for line in bad) else "completed",
            "created_at": int(time.time()),
            "metadata": body.get("metadata"),
            "output_file_id": self._store(good),
            "error_file_id": self._store(bad),
        }

    async def _anthropic(self, name, body, request):
        assert request.headers["anthropic-version"]
        lines = []
        for row in body["requests"]:
            reply = await self._answer(self._wraps[1], row["params"], request)
            result = {"type": "succeeded", "message": reply}
            if reply is EXPIRED:
                result = {"type": "expired"}
            elif not isinstance(reply, dict):
                error = json.loads(reply.text)
                error["error"]["type"] = "invalid_request_error" if reply.status < 500 else "api"
                result = {"type": "errored", "error": error}
            lines.append({"custom_id": row["custom_id"], "result": result})
        self._store(lines, name)
        return {
            "processing_status": "ended",
            "created_at": datetime.now(UTC).isoformat(),
            "request_counts": {"processing": 0, "succeeded": len(lines)},
        }


def result_line(line, reply):
    """A line of OpenAI's or vLLM's results."""
    found = {"custom_id": line["custom_id"], "response": None, "error": None}
    if reply is EXPIRED:
        return found | {"error": {"code": "batch_expired", "message": "Not run in time."}}
    status, body = (
        (200, reply) if isinstance(reply, dict) else (reply.status, json.loads(reply.text))
    )
    return found | {"response": {"status_code": status, "body": body}}


def _either(response, batch):
    return web.json_response(batch) if response is None else response
