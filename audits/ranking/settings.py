"""The settings of a ranking that calls a judge."""

from typing import Annotated

from pydantic import Field

from voirdire.options import Group, Option


class Entrants(Group):
    panel = "Items"
    serves = "rank"

    all_pairs: Annotated[
        bool, Option("Judge every pair on every question, also once it is decided.")
    ] = False
    # Their names, in the order of the data's answer fields.
    systems: tuple[str, ...] = Field(default=(), exclude=True)
