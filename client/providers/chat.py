"""OpenAI's protocol, over either way of making a request."""

from typing import Any, Protocol

from voirdire.client.providers.responses import as_sent
from voirdire.client.providers.wire import Json


class Poster(Protocol):
    def url(self, path: str) -> str: ...

    async def post(self, path: str, body: Json) -> Any: ...

    async def close(self) -> None: ...


class OpenAITransport:
    def __init__(self, model: str, http: Poster) -> None:
        self._model, self._http = model, http
        # Whole, or the SDK joins them to the base anew for each call.
        self._urls = {path: http.url(path) for path in ("chat/completions", "responses")}

    async def send(self, body: Json) -> object:
        path, sent = as_sent(body)
        return await self._http.post(self._urls[path], {"model": self._model, **sent})

    async def close(self) -> None:
        await self._http.close()
