"""The settings of the paths that `cisc` and `calibration` share."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from voirdire.options import Group, Option, split

Method = Literal["p_true", "verbal_100", "verbal_binary", "response_probability"]
RatingForm = Literal["follow_up", "same_turn"]


class Rating(Group):
    panel = "Confidence (cisc, calibration)"
    serves = "cisc calibration"

    confidence: Annotated[
        tuple[Method, ...],
        BeforeValidator(split),
        Option("Repeat it to compare methods. Default: the first.", "METHOD"),
    ] = ()
    rating_form: Annotated[RatingForm, Option("Where a rating is asked.", "FORM")] = "follow_up"
    balance: Annotated[bool, Option("Spread the right options evenly over the positions.")] = False
