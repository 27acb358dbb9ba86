"""Regular expressions that are compiled when first used.

To compile those of every reader would be a fifth of a command's start, and a run uses few of them.
"""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._given = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Once it is kept on the instance, a method is called with no detour.
        found = vars(self)[name] = getattr(re.compile(*self._given), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile` for a constant. Use its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))
