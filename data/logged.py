"""What is known of a table because a known tool wrote its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Log:
    # As a sentence names it: "an Inspect AI log".
    kind: str
    # The tool's own fields. None is taken for a role unless the user names it: a tool's `score`
    # or `preference` is no label, whatever it is called.
    reserved: frozenset[str]
    # The user's own columns, such as those made of a sample's metadata.
    carried: frozenset[str] = frozenset()
    # Its scale, as `--grades` would give it, where that is not pass and fail.
    grades: tuple[int, int] | Literal["0.0-1.0"] | None = None
    # What its `grade` column holds, for a reader whose analysis rests on that.
    about_grades: str = ""
    # Those of our columns that copy a field of the tool's, with that field.
    sources: Mapping[str, str] = field(default_factory=dict)
