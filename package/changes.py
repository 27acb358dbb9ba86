"""How something stored differs from what is wanted now, in words."""

from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from voirdire.wording import quoted

_LONGEST = 60
_CONTEXT = 20


def changes(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in [key for key in new if key in old]:
            yield from changes(old[key], new[key], f"{path}.{key}".lstrip("."))
    elif old != new and ".prompts." in path:
        yield f"the template `{path}` differs"
    elif old != new:
        yield changed(path, old, new)


def changed(name: str, old: object, new: object) -> str:
    """Long values are shown from just before the place where they part."""
    texts = [str(old), str(new)]
    if texts[0].split() == texts[1].split():  # They differ in spacing or type alone.
        texts = [repr(value).replace(" ", "␣") for value in (old, new)]
    texts = [" ".join(text.split()) for text in texts]
    shared = sum(takewhile(bool, map(eq, *texts)))
    if max(map(len, texts)) > _LONGEST and shared > _CONTEXT:
        texts = [f"…{text[shared - _CONTEXT :]}" for text in texts]
    before, now = (quoted(text, _LONGEST) for text in texts)
    return f"`{name}` was {before} and is now {now}"
