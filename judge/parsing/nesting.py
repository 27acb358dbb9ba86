"""The top level of a JSON reply, apart from what its lists and inner objects say."""

import re

_PARTS = re.compile(r'"(?:\\.|[^"\\])*"|[{}\[\]]')


def outermost(text: str) -> str:
    """The text with whatever is nested blanked, so that offsets still hold."""
    kept, depth, start = [], 0, 0
    for part in _PARTS.finditer(text, max(text.find("{"), 0)):
        depth += (part[0] in "{[") - (part[0] in "}]")
        if depth == 2 and part[0] in "{[":
            kept.append(text[start : part.start()])
            start = part.start()
        elif depth == 1 and part[0] in "}]":
            kept.append(" " * (part.end() - start))
            start = part.end()
    return "".join([*kept, text[start:] if depth < 2 else ""])
