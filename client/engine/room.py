"""Room for the embedded model to reason, by the rule that hosted models get it by."""

from collections.abc import Sequence
from dataclasses import replace

from voirdire.client.budget import Meter
from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.wire import request_body, token_limit
from voirdire.client.routing import OneByOne
from voirdire.types import Failure, Model, Reply, Request, also_paying_for


class WithRoom(OneByOne):
    def __init__(self, model: Model, negotiation: Negotiation, room: int) -> None:
        super().__init__(model)
        self._negotiation, self._room = negotiation, room

    async def draw(self, requests: Sequence[Request], meter: Meter) -> Sequence[Reply | Failure]:
        request, wasted = requests[0], list[Reply]()
        while True:
            body, adaptations = self._negotiation.apply(request_body(request))
            decoding = replace(request.decoding, max_tokens=token_limit(body))
            [outcome] = await super().draw([replace(request, decoding=decoding)], meter)
            if isinstance(outcome, Failure):
                return [outcome]
            if not self._negotiation.outgrown(body, [outcome], self._room):
                return [replace(also_paying_for(outcome, wasted), adaptations=adaptations)]
            wasted.append(outcome)
