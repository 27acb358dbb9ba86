"""Requests to a server on plain HTTP, which is near and fast.

The `openai` SDK would take a third of a short run to load, and twice the CPU time a call. It keeps
all that needs TLS, a proxy or OpenAI's own settings.
"""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from voirdire.client.providers.credentials import authorization, bare_url
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.wire import Json


def is_direct(base_url: str) -> bool:
    parts = urlsplit(base_url)
    proxied = getproxies().keys() & {"http", "all"} and not proxy_bypass(parts.hostname or "")
    return parts.scheme == "http" and not proxied


class DirectHttp:
    def __init__(self, base_url: str, key: str | None, headers: Mapping[str, str]) -> None:
        self._base_url = base_url
        usual = {"accept": "application/json", "content-type": "application/json"}
        if given := authorization(base_url, key):
            usual["authorization"] = given
        self._headers = usual | {name.lower(): value for name, value in headers.items()}
        self._session: aiohttp.ClientSession | None = None

    def url(self, path: str) -> str:
        return f"{bare_url(self._base_url)}/{path}?{urlsplit(self._base_url).query}".rstrip("?")

    async def post(self, path: str, body: Json) -> Any:
        """`path` is as `url` gives it."""
        # A session belongs to the loop that runs. The caller limits the calls and their time.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(),
        )
        sent = json.dumps(body).encode()
        try:
            # A redirect would send the prompts to a host that the user did not choose.
            async with self._session.post(path, data=sent, allow_redirects=False) as response:
                content = await response.read()
            if response.status >= 300:
                headers = {name.lower(): value for name, value in response.headers.items()}
                raise CallError(content.decode(errors="replace"), response.status, headers)
            return json.loads(content)
        except aiohttp.ClientError as error:
            raise CallError(str(error) or type(error).__name__, unreachable=True) from None
        except (ValueError, RecursionError) as error:
            raise CallError(f"The response is not valid JSON: {error}") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
