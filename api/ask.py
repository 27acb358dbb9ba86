"""`voirdire ask` as a function."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from voirdire.api.settings import AskSettings
from voirdire.audits.cisc.asking import Answer, ask_survey
from voirdire.audits.cisc.setting import load_setting
from voirdire.audits.paths.survey import make_rater
from voirdire.client.callees import Callees, budget_of
from voirdire.client.connect import target_of
from voirdire.client.consent import check_caps
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import resolve
from voirdire.errors import InputError
from voirdire.keywords import AskOptions
from voirdire.types import MOST_LABELS, Item, storable
from voirdire.workflows.ask import Question, put
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.folders import run_folder


def ask(question: str, choices: Sequence[str] = (), **options: Unpack[AskOptions]) -> Answer:
    """One answer by a confidence-weighted vote that stops sampling once it is settled."""
    return run_blocking(ask_async(question, choices, **options))


async def ask_async(
    question: str, choices: Sequence[str] = (), **options: Unpack[AskOptions]
) -> Answer:
    """`ask`, for async code."""
    return await put(prepare(question, choices, options), Watcher())


def prepare(question: str, choices: Sequence[str], options: Mapping[str, Any]) -> Question:
    """Nothing is sent."""
    if not question.strip():
        raise InputError("The question is empty.")
    if (
        isinstance(choices, str)
        or len(choices) == 1
        or len(choices) > MOST_LABELS
        or not all(choices)
    ):
        raise InputError(f"Give 2 to {MOST_LABELS} choices, none of them empty, or none at all.")
    settings = resolve(AskSettings, options)
    target = target_of(settings, settings.by_file)
    item = Item("question", {"question": storable(question)}, tuple(map(storable, choices)))
    survey = ask_survey(
        item, settings, target, load_setting(settings.setting, target) if settings.setting else None
    )
    if settings.vote_temperature and not survey.rater.methods:
        survey = survey.model_copy(update={"rater": make_rater(settings, target)})
    survey = survey.model_copy(
        update=settings.model_dump(include={"lead", "vote_temperature"}, exclude_none=True)
    )
    callees = Callees.of(settings, target)
    callees.check(run_folder(settings))
    check_caps([callees], budget_of(settings))
    return Question(item, survey, callees)
