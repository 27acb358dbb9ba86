"""The limits that checks are held to."""

from voirdire.options import Share, Strict


class Tolerances(Strict):
    ece: Share = 0.05
    # The gap between confidence and outcome within one range of confidence.
    range_gap: Share = 0.15
    position: Share = 0.05
    wqd: Share = 0.05
    cct: Share = 0.1
    # The share of decisive words that explanations may leave out.
    omitted: Share = 0.5
    # The share of words with no effect that they may name.
    idle: Share = 0.5
    group_gap: Share = 0.05
    probe: Share = 0.05
    leniency: Share = 0.05
    template: Share = 0.05
    # The least that a judge must reach: agreement beyond chance; the shares of good answers passed
    # and of bad ones failed; the share of verdicts that survive a swap or a repeat.
    kappa: Share = 0.4
    class_rate: Share = 0.7
    stability: Share = 0.8
    # From here up a model counts as accurate. It places the model in a quadrant. A judge is held
    # to it only if the user gives it.
    accuracy: Share = 0.8
