"""Defaults that every arm can honour, in place of each route's own."""

from collections.abc import Sequence
from typing import Any, get_args

from voirdire.audits.base.settings import Size
from voirdire.client.prompting import MAX_TOKENS
from voirdire.client.settings import EXTRAS
from voirdire.errors import InputError
from voirdire.types import Target
from voirdire.wording import quoted
from voirdire.workflows.compare.abilities import Abilities
from voirdire.workflows.compare.conditions import FIXED_TEMPERATURE
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.run.design import default_size
from voirdire.workflows.run.experiment import Experiment

# These give accuracy over several templates, calibration, and a judge's verdicts.
DEFAULT_AUDITS = ("pairwise", "templates", "calibration", "grading")
# At a fixed size, and at most in a comparison that stops when it is decided.
_STARTER_ITEMS = 400
_MOST_STARTER_ITEMS = 600


def harmonise(
    arms: dict[str, CompareSettings],
    targets: Sequence[Target],
    audits: Sequence[str],
    able: Sequence[Abilities],
    *,
    stops: bool,
) -> tuple[list[CompareSettings], list[str]]:
    """Each arm's settings, and a note on each default that was changed for the sake of one arm."""
    size = min((default_size(target) for target in targets), key=get_args(Size).index)
    common: dict[str, Any] = {"max_tokens": max(MAX_TOKENS[t.route] for t in targets)}
    # The runs with other seeds are the repeats, and no probe is compared.
    common |= {"repeats": 1, "probes": ("none",), "balance": True}
    if "calibration" in audits and "cisc" not in audits:
        common["samples"] = 1
    embedded = any(target.route == "embedded" for target in targets)
    if embedded:
        common["verdict_format"] = "terse"
    if any(settings.data is None for settings in arms.values()):
        common["size"] = size
        if embedded:
            common["level"] = 1
        if size == "full" and not any(settings.size for settings in arms.values()):
            common["limit"] = _MOST_STARTER_ITEMS if stops else _STARTER_ITEMS
    first = next(iter(arms.values()))
    if not str(first.model).startswith(("python/", "judge/")):
        # Else each arm would mark its own free-form answers.
        served = first.model_dump(include={"base_url", "api_key_env"}, exclude_none=True)
        served |= {name: getattr(first, name) for name in EXTRAS}
        common["grader"] = served | {"model": targets[0].name}
    notes = []
    for (name, settings), can in zip(arms.items(), able, strict=True):
        if not can.logprobs and {"cisc", "calibration"} & set(audits):
            if {"p_true", "response_probability"} & set(settings.confidence):
                raise InputError(
                    f"{quoted(name)} gives no usable logprobs, which `--confidence` needs."
                )
            common["confidence"] = ("verbal_100",)
            notes.append(
                f"{quoted(name)} gives no usable logprobs, so every arm states its "
                "confidence from 0 to 100."
            )
        if not can.temperature:
            common["temperature"] = FIXED_TEMPERATURE
            notes.append(
                f"{quoted(name)} takes no temperature, so every arm runs at its default, 1."
            )
    # Some servers apply a top-p of their own unless they are sent one.
    own = ({"top_p": 1.0} if target.route == "server" else {} for target in targets)
    every = [s.with_defaults(**common, **more) for s, more in zip(arms.values(), own, strict=True)]
    return every, notes


def require_a_metric(experiment: Experiment) -> None:
    """Before any call is paid for."""
    unscored = {"patterns"}
    labelled = any(item.gold or item.ratings for item in experiment.items.get("grading", ()))
    if not labelled and experiment.settings.probes == ("none",):
        unscored.add("grading")
    if unscored.issuperset(experiment.manifest.audits):
        raise InputError(
            "These runs would have no metric to compare. Grades need labels, or probes. Give the "
            "data a `label` column, with good answers and bad, or name it with "
            "`--column label=HEADER`."
        )
