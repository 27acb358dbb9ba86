"""The setting of `options`."""

from typing import Annotated, Literal

from voirdire.options import Group, Option


class Debiasing(Group):
    panel = "Fairness"
    serves = "options"

    debias: Annotated[
        Literal["rotation", "pride"], Option("For options; pride is the cheaper.", "METHOD")
    ] = "rotation"
