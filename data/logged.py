"""What is known of a table because a known tool wrote its file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Log:
    # As a sentence names it: "an Inspect AI log".
    kind: str
    # The tool's own fields. None is taken for a role unless the user names it: a tool's `score`
    # or `preference` is no label, whatever it is called.
    reserved: frozenset[str]
    # The ends of its scale of grades, where the tool fixes them.
    grades: tuple[int, int] | None = None
