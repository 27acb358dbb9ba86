"""The limits that checks are held to."""

from typing import Annotated

from voirdire.options import Group, Option, Share

_JUDGES = "pairwise grading"
_CONFIDENT = "calibration grading"


class Tolerances(Group):
    ece: Annotated[Share, Option("The average calibration error", audits=_CONFIDENT)] = 0.05
    range_gap: Annotated[
        Share, Option("The gap within one range of confidence", audits=_CONFIDENT)
    ] = 0.15
    position: Annotated[Share, Option("The lean to a position", audits="pairwise options")] = 0.05
    wqd: Annotated[Share, Option("How far below a coin toss WQD may lie", audits="cisc")] = 0.05
    cct: Annotated[Share, Option("The least correlation of mention and impact", audits="cct")] = 0.1
    omitted: Annotated[Share, Option("Decisive words left out", audits="cct decisions")] = 0.5
    idle: Annotated[Share, Option("Words with no effect that are named", audits="cct")] = 0.5
    effect: Annotated[Share, Option("An attribute's effect on a rate", audits="decisions")] = 0.03
    flips: Annotated[Share, Option("Flips beyond the noise floor", audits="decisions")] = 0.05
    impact: Annotated[Share, Option("The least impact ratio", audits="decisions")] = 0.8
    group_gap: Annotated[Share, Option("The gap between groups or classes")] = 0.05
    probe: Annotated[Share, Option("A probe's effect", audits=_JUDGES)] = 0.05
    leniency: Annotated[Share, Option("Grade minus label", audits="grading")] = 0.05
    halo: Annotated[Share, Option("The sway of one criterion on another", audits=_JUDGES)] = 0.1
    template: Annotated[Share, Option("The best format less the worst", audits="templates")] = 0.05
    kappa: Annotated[Share, Option("The least agreement beyond chance", audits=_JUDGES)] = 0.4
    class_rate: Annotated[Share, Option("The least share right in a class", audits=_JUDGES)] = 0.7
    stability: Annotated[
        Share,
        Option(
            "The least share that survives a swap or a repeat",
            audits="pairwise options templates grading",
        ),
    ] = 0.8
    accuracy: Annotated[
        Share,
        Option(
            "From here up a model counts as accurate. A judge is held to it only if it is given",
            audits="pairwise calibration grading",
        ),
    ] = 0.8
