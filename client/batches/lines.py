"""OpenAI's batch files, which vLLM's `run-batch` also reads and writes."""

import json
from collections.abc import Iterator
from typing import Any

from voirdire.client.batches.journal import Row
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.responses import as_sent
from voirdire.client.providers.wire import Json


def request_line(row: Row, model: str) -> Json:
    path, body = as_sent(row.body)
    sent = {"model": model, **body}
    return {"custom_id": row.id, "method": "POST", "url": f"/v1/{path}", "body": sent}


def decode(content: bytes) -> Iterator[tuple[str, Json]]:
    """Each line by its id. A line that was cut short is passed over, so its row stays due."""
    for text in content.splitlines():
        try:
            line = json.loads(text)
            yield str(line["custom_id"]), line
        except (ValueError, TypeError, KeyError, RecursionError):
            continue


def downloaded(content: bytes) -> dict[str, Json]:
    """A gateway's page in place of the results must not make every row look lost."""
    found = dict(decode(content))
    if content.strip() and not found:
        raise CallError("The results of the batch are not lines of JSON.")
    return found


def result(line: Json) -> Json | CallError:
    given, error = line.get("response"), line.get("error")
    response = given if isinstance(given, dict) else {}
    # Old releases of vLLM write the completion itself as the response.
    body: Any = response.get("body", response)
    status = response.get("status_code") or 200
    if not error and status == 200 and isinstance(body, dict):
        return body
    # An expired row has an error and no response. A failed one may have only the response.
    failed = status if isinstance(status, int) and status != 200 else 500
    return CallError(json.dumps(error or body), failed)
