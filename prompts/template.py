"""Prompt templates: ours, from the text files beside this module, and the user's."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sized
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, meta
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from voirdire.errors import InputError

_LONGEST_REPEAT = 1_000_000


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox guards attributes, but lets `9 ** 9 ** 9` take all time and memory."""

    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(side) if isinstance(side, Sized) else abs(side) for side in (left, right)]
        if operator == "**" or sizes[0] * sizes[1] > _LONGEST_REPEAT:
            raise SecurityError(f"`**`, or a `*` that gives over {_LONGEST_REPEAT:,}, is refused")
        return super().call_binop(context, operator, left, right)


_JINJA = _Sandbox(undefined=StrictUndefined, trim_blocks=True)
_SINGLE = re.compile(r"(?<!\{)\{([^\W\d][\w -]{0,60})\}")
_DOUBLE = re.compile(r"\{\{-?\s*[^\W\d]\w*\s*(?:-?\}\}|[|.\[])|\{%")


def builtin(name: str) -> str:
    return files("voirdire.prompts").joinpath(f"{name}.txt").read_text("utf-8").removesuffix("\n")


def content_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def variable_name(header: str) -> str:
    """How a column is spelled in a template: `Correct Answer` is `correct_answer`."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def render(text: str, values: Mapping[str, object]) -> str:
    """Values are inserted as text, and never read as a template themselves."""
    try:
        return _compile(text).render(values)
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"The template cannot be filled in: {error}.") from None


def variables(text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_JINJA.parse(text))
    except TemplateError as error:
        raise InputError(f"The template has a syntax error: {error}.") from None


def from_user(text: str, known: Collection[str]) -> str:
    """A user's template in Jinja form. It may write `{question}`, and hold JSON braces."""
    text = text.replace("\r\n", "\n").removesuffix("\n")
    jinja = bool(_DOUBLE.search(text))
    if not jinja and "{{" in text:
        # A Python format string doubles its literal braces.
        text = text.replace("{{", "\0").replace("}}", "}").replace("\0", "{")
    pieces = []
    for index, piece in enumerate(_SINGLE.split(text)):
        if index % 2 == 0:
            pieces.append(piece if jinja else piece.replace("{", "{{ '{' }}"))
        elif variable_name(piece) in known:
            pieces.append(f"{{{{ {variable_name(piece)} }}}}")
        elif "".join(pieces).endswith("\\boxed") or not piece.isidentifier() or len(piece) == 1:
            pieces.append(f"{{{{ '{{{piece}}}' }}}}")
        else:
            pieces.append(f"{{{{ {piece} }}}}")  # A misspelt field, which the caller reports.
    return "".join(pieces)


@cache
def _compile(text: str) -> Template:
    template = _JINJA.from_string(text)
    # Every rendering copies them, which from Jinja's chain of maps takes longer than the rest.
    template.globals = dict(template.globals)
    return template
