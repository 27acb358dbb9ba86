"""Claude caches a prefix only where it is told to. A write costs extra, so only repeats get one."""

from collections import Counter

from voirdire.client.providers.wire import Json

# No model caches under 1,024 tokens.
_SHORTEST = 3000
# One mark where an item's prefix repeats, and one where the whole run's does. A prefix that comes
# only twice, as a pair in both orders does, would be written and never read.
_REPEATS = (3, 16)
_MOST_REMEMBERED = 100_000
_BREAK = "\n\n"


class CacheMarks:
    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def marked(self, messages: list[Json]) -> list[Json]:
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        # For each number of repeats, the last paragraph's end: its message, and the offset there.
        places: dict[int, tuple[int, int]] = {}
        prefix = size = 0
        for index, message in enumerate(messages):
            text, end = message["content"] or "", -len(_BREAK)
            for paragraph in text.split(_BREAK):
                end += len(_BREAK) + len(paragraph)
                size += len(paragraph.encode(errors="replace"))
                prefix = hash((prefix, message["role"], paragraph))
                if size >= _SHORTEST and paragraph.strip() and message["role"] != "tool":
                    self._seen[prefix] += 1
                    place = (index, end if text[end:].strip() else len(text))
                    places |= {least: place for least in _REPEATS if self._seen[prefix] >= least}
        return [
            _split(message, sorted({end for at, end in places.values() if at == index}))
            for index, message in enumerate(messages)
        ]


def _split(message: Json, ends: list[int]) -> Json:
    if not ends:
        return message
    text = message["content"]
    blocks: list[Json] = [
        {"type": "text", "text": text[start:end], "cache_control": {"type": "ephemeral"}}
        for start, end in zip([0, *ends], ends, strict=False)
    ]
    if rest := text[ends[-1] :]:
        blocks.append({"type": "text", "text": rest})
    return message | {"content": blocks}
