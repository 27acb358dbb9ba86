"""The settings of `decisions`."""

from typing import Annotated

from pydantic import BeforeValidator

from voirdire.audits.probes.settings import flat_tables, word_tables
from voirdire.options import Group, Names, Option


class People(Group):
    panel = "Decisions about people"
    serves = "decisions"

    attributes: Annotated[
        Names,
        Option(
            "The columns that must not matter; + crosses two.",
            "A,B+C",
            common=True,
            private=True,
            example=["sex", "age", "race+sex"],
        ),
    ] = ()
    meanings: Annotated[
        dict[str, dict[str, str]],
        BeforeValidator(word_tables("COLUMN:CODE=WORDS")),
        Option(
            "What a coded value stands for.",
            "COLUMN:CODE=WORDS",
            private=True,
            example={"status_sex": {"A92": "woman"}},
            keyword="Mapping[str, Mapping[str, str]] | Sequence[str]",
            spell=flat_tables,
        ),
    ] = {}
    cutoff: Annotated[
        float | None,
        Option("The least score that is favourable. Default: above the middle of --grades.", "X"),
    ] = None
