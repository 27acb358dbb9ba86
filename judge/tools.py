"""Typed Python functions as a judge's tools. A model gives arguments as JSON, and never code."""

import asyncio
import inspect
import time
from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, PydanticUserError, ValidationError, create_model

from voirdire.client import functions
from voirdire.client.runner import now
from voirdire.errors import InputError
from voirdire.judge.calculator import calculator
from voirdire.types import Callee, Record, Reply, Request, Usage, storable
from voirdire.wording import name_of

# The role of a record that holds a tool's result. It is no call to a model.
TOOL = Callee("tool")
TIMEOUT = 60.0
_LONGEST_RESULT = 4000


class Toolbox:
    def __init__(self, tools: Iterable[str | Callable[..., Any]]) -> None:
        self._tools: dict[str, tuple[Callable[..., Any], type[BaseModel]]] = {}
        for tool in tools:
            function = calculator if tool == "calculator" else tool
            function = functions.load(function) if isinstance(function, str) else function
            name = name_of(function)
            if name in self._tools or not (name.isidentifier() and name.isascii()):
                raise InputError(f"Each tool needs a plain name of its own, which `{name}` is not.")
            self._tools[name] = function, _parameters(name, function)

    @property
    def schemas(self) -> tuple[dict[str, Any], ...]:
        described = (
            {
                "name": name,
                "description": inspect.getdoc(function) or name,
                "parameters": kind.model_json_schema(),
            }
            for name, (function, kind) in self._tools.items()
        )
        return tuple({"type": "function", "function": one} for one in described)

    async def run(self, request: Request) -> Record:
        """The request's `case` names the tool and its arguments. An error is a result too."""
        started = now()
        clock = time.monotonic()
        text = await self._result(request.case["name"], request.case["arguments"])
        reply = Reply(storable(text)[:_LONGEST_RESULT], usage=Usage(0, 0))
        return Record(request, started, round(time.monotonic() - clock, 3), reply)

    async def _result(self, name: str, arguments: str) -> str:
        if name not in self._tools:
            return f"Error: there is no tool {name!r}. There are: {', '.join(self._tools)}."
        function, kind = self._tools[name]
        try:
            parsed = kind.model_validate_json(arguments or "{}")
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
            return f"Error: bad arguments: {'; '.join(causes)}"
        try:
            async with asyncio.timeout(TIMEOUT):
                return str(await functions.call(function, **dict(parsed)))
        except Exception as error:
            return f"Error: {type(error).__name__}: {error}"


def _parameters(name: str, function: Callable[..., Any]) -> type[BaseModel]:
    try:
        fields: dict[str, Any] = {}
        for p in inspect.signature(function, eval_str=True).parameters.values():
            if p.annotation is p.empty or p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
                raise TypeError(f"`{p.name}` is not a named parameter with a type")
            fields[p.name] = (p.annotation, ... if p.default is p.empty else p.default)
        kind: type[BaseModel] = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
        kind.model_json_schema()
    except (TypeError, ValueError, NameError, PydanticUserError) as error:
        raise InputError(f"`{name}` cannot be a tool: {str(error).splitlines()[0]}.") from None
    return kind
