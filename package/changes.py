"""How something stored differs from what is wanted now, in words."""

from collections.abc import Iterator
from typing import Any

from voirdire.wording import quoted


def changes(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in [key for key in new if key in old]:
            yield from changes(old[key], new[key], f"{path}.{key}".lstrip("."))
    elif old != new and ".prompts." in path:
        yield f"the template `{path}` differs"
    elif old != new:
        yield f"`{path}` was {quoted(old, 60)} and is now {quoted(new, 60)}"
