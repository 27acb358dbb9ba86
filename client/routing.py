"""Handing requests to models: to the right one, as many at once as it takes, and within budget."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from voirdire.client.budget import Meter, unmetered
from voirdire.types import Callee, Failure, Model, Reply, Request


class Sampler(ABC):
    """A model that may draw several samples in a call, and that meters each of its attempts."""

    @abstractmethod
    def widest(self, request: Request) -> int:
        """The most samples that one call is thought to bring."""

    @abstractmethod
    async def draw(self, requests: Sequence[Request], meter: Meter) -> Sequence[Reply | Failure]:
        """The outcomes of the first one or more of these samples of one prompt."""

    @abstractmethod
    async def close(self) -> None: ...

    async def complete(self, request: Request) -> Reply | Failure:
        return (await self.draw([request], unmetered()))[0]


class OneByOne(Sampler):
    def __init__(self, model: Model) -> None:
        self._model = model

    def widest(self, request: Request) -> int:
        return 1

    async def draw(self, requests: Sequence[Request], meter: Meter) -> Sequence[Reply | Failure]:
        claim = meter.claim(requests[0])
        await meter.budget.admit(claim)
        try:
            outcomes = [await self._model.complete(requests[0])]
        except BaseException:
            meter.budget.settle(claim, 1, claim.cost)
            raise
        meter.budget.settle_outcomes(claim, outcomes)
        return outcomes

    async def close(self) -> None:
        await self._model.close()


def sampler(model: Model) -> Sampler:
    return model if isinstance(model, Sampler) else OneByOne(model)


class Routed(Sampler):
    """Several models behind one."""

    def __init__(self, models: Mapping[Callee, Model]) -> None:
        self._models = {role: sampler(model) for role, model in models.items()}

    def widest(self, request: Request) -> int:
        return self._models[request.helper].widest(request)

    async def draw(self, requests: Sequence[Request], meter: Meter) -> Sequence[Reply | Failure]:
        return await self._models[requests[0].helper].draw(requests, meter)

    async def close(self) -> None:
        for model in dict.fromkeys(self._models.values()):
            await model.close()
