"""Several models behind one: the subject, and the helpers that a request may name."""

from collections.abc import Mapping

from voirdire.judge.types import Failure, Model, Reply, Request


class Routed:
    def __init__(self, subject: Model, helpers: Mapping[str, Model]) -> None:
        self._models = {"": subject, **helpers}

    async def complete(self, request: Request) -> Reply | Failure:
        return await self._models[request.helper].complete(request)

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()
