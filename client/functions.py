"""The user's Python functions: finding one, calling it, and one that stands in for a model."""

import asyncio
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from voirdire.errors import InputError, VoirdireError
from voirdire.files import plain
from voirdire.reading.verdicts import slot_named
from voirdire.types import Failure, Reply, Request, storable

# The loop that a user's coroutine must run on, where that is not the current one.
CALLER: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("caller", default=None)
_PAIR = ("question", "answer_a", "answer_b")
_SINGLE = ("question", "candidate", "reference")
_OTHER_NAMES = {"a": "answer_a", "b": "answer_b", "answer": "candidate", "response": "candidate"}


def load(name: str) -> Any:
    """From `module:name`, where the module may lie in the working folder."""
    lacking = {str(Path.cwd())} - set(sys.path)
    sys.path += lacking
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load `{name}`; write `module:function`. {error}") from None
    finally:
        sys.path[:] = [entry for entry in sys.path if entry not in lacking]


async def call(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """In a thread, so that a slow function holds up no other call."""
    result = await asyncio.to_thread(function, *arguments, **named)
    if not inspect.iscoroutine(result):
        return result
    if loop := CALLER.get():
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(result, loop))
    return await result


class FunctionModel:
    """It is given each case's fields by name, or else the question and the answers in order."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        every = inspect.signature(function).parameters.values()
        self._parameters = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        self._takes_any_keyword = any(p.kind is p.VAR_KEYWORD for p in every)

    async def complete(self, request: Request) -> Reply | Failure:
        row = request.row
        arguments, named = self._of_case(request.case) if row is None else self._of_row(request)
        try:
            said = await call(self._function, *arguments, **named)
        except VoirdireError:
            raise
        except Exception as error:
            return Failure("rejected", storable(f"{type(error).__name__}: {error}")[:400])
        return as_reply(said, pair="answer_a" in request.case) if row is None else _decided(said)

    async def close(self) -> None: ...

    def _of_row(self, request: Request) -> tuple[list[Any], dict[str, Any]]:
        """The columns that it names, or the `prompt`; for a lone other parameter, all of them."""
        row = dict(request.row or {})
        known = {"prompt": request.messages[-1].content} | row
        own = self._parameters
        missing = [p.name for p in own if p.default is p.empty and p.name not in known]
        named = {p.name: known[p.name] for p in own if p.name in known}
        if not missing:
            return [], row | named if self._takes_any_keyword else named
        if missing == [own[0].name] and not named:
            return [row], {}
        raise InputError(
            f"The function takes `{missing[0]}`, which is not among the columns shown. It may take "
            "columns by name, one parameter for the whole row, or `prompt`."
        )

    def _of_case(self, case: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        known = {k: case[role] for k, role in _OTHER_NAMES.items() if role in case} | dict(case)
        own = self._parameters
        needed = [p.name for p in own if p.default is p.empty]
        if own and all(name in known for name in needed):
            return [], {p.name: known[p.name] for p in own if p.name in known}
        if self._takes_any_keyword and not own:
            return [], dict(case)
        roles = _PAIR if "answer_a" in case else _SINGLE
        if own and not (len(needed) == 3 or (len(needed) == 2 and roles is _SINGLE)):
            raise InputError(
                f"The function must take `{', '.join(roles)}`, or some of those by name."
            )
        return [case.get(role, "") for role in roles[: len(needed) or None]], {}


def _decided(said: Any) -> Reply:
    """From a decision, one with its reason or its probability, a dict, or None for a refusal."""
    if said is None:
        return Reply("The function gave no decision.", "refused")
    if isinstance(said, tuple) and len(said) == 2:
        said = {
            "decision": said[0],
            "reason" if isinstance(said[1], str) else "confidence": said[1],
        }
    if isinstance(said, dict):
        return _as_json(said)
    return Reply(storable(str(said)))


def _as_json(said: dict[str, Any]) -> Reply:
    return Reply(storable(json.dumps(said, ensure_ascii=False, default=plain)))


def _by_criterion(verdict: Any, name: str) -> dict[str, Any] | None:
    """A judge's verdict on the whole and on each criterion, but for those that it left open."""

    def told(one: Any) -> dict[str, Any]:
        return {} if one.outcome is None else {name: one.outcome, "confidence": one.confidence}

    each = {criterion: told(one) for criterion, one in verdict.criteria.items()}
    return {name: verdict.outcome} | told(verdict) | each if any(each.values()) else None


def as_reply(said: Any, *, pair: bool) -> Reply:
    """From a verdict, a verdict with its confidence, raw text, or None for no verdict."""
    said, confidence = said if isinstance(said, tuple) and len(said) == 2 else (said, None)
    if hasattr(said, "outcome") and getattr(said, "criteria", None):
        said = _by_criterion(said, "winner" if pair else "grade")
    elif hasattr(said, "outcome"):
        said, confidence = said.outcome, said.confidence
    if said is None:
        return Reply("The judge abstained.", "refused")
    if hasattr(said, "item"):  # A NumPy value.
        said = said.item()
    if isinstance(said, dict):
        return _as_json(said)
    if pair and not isinstance(said, str):
        raise InputError(f"The function returned `{said!r:.40}`. Return `a`, `b`, `tie` or None.")
    text = storable(str(said))
    if len(text.split()) != 1 or (pair and not slot_named(text)):
        return Reply(text)
    sure = {"confidence": round(float(confidence), 6)} if isinstance(confidence, Real) else {}
    return Reply(json.dumps({"winner" if pair else "grade": text.strip("[]")} | sure))
