"""`voirdire ask` as a function."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voirdire.api.blocking import run_blocking
from voirdire.audits.cisc.asking import Answer, AskSurvey, ask_survey
from voirdire.audits.cisc.setting import load_setting
from voirdire.audits.collect import open_model
from voirdire.audits.paths.survey import make_rater
from voirdire.audits.settings import Settings, resolve
from voirdire.audits.wording import counted, quoted
from voirdire.errors import InputError, ProviderError
from voirdire.judge.connect import identify
from voirdire.judge.prices import find_price, total_cost
from voirdire.judge.runner import Runner
from voirdire.judge.types import Item, Key, Record, Target, storable


def ask(question: str, choices: Sequence[str] = (), **options: Any) -> Answer:
    """One answer by a confidence-weighted vote that stops sampling once it is settled.

    The options are the command's: `model`, `base_url`, `samples` (the most paths), `lead`,
    `vote_temperature`, or `setting`, a file that an audit saved.
    """
    return run_blocking(ask_async(question, choices, **options))


async def ask_async(
    question: str,
    choices: Sequence[str] = (),
    *,
    setting: str | Path | None = None,
    lead: int | None = None,
    vote_temperature: float | None = None,
    **options: Any,
) -> Answer:
    """`ask`, for async code."""
    if not question.strip():
        raise InputError("The question is empty.")
    if isinstance(choices, str) or len(choices) == 1 or len(choices) > 26 or not all(choices):
        raise InputError("Give 2 to 26 choices, none of them empty, or none at all.")
    if (lead is not None and lead < 1) or (
        vote_temperature is not None and not vote_temperature > 0
    ):
        raise InputError("`--lead` and `--vote-temperature` must be above 0.")
    settings = resolve(options)
    target = identify(settings.model, settings.base_url)
    item = Item("question", {"question": storable(question)}, tuple(choices))
    survey = ask_survey(
        item, settings, target, load_setting(Path(setting), target) if setting else None
    )
    chosen = {"lead": lead, "vote_temperature": vote_temperature}
    if vote_temperature and not survey.rater.methods:
        survey = survey.model_copy(update={"rater": make_rater(settings, target)})
    survey = survey.model_copy(update={k: v for k, v in chosen.items() if v is not None})
    records = await _collect(survey, item, settings, target)
    answer = survey.adapted({item.id: records}).conclude(item, records)
    notes = sorted({note for r in records.values() if r.reply for note in r.reply.adaptations})
    if failures := [record.failure for record in records.values() if record.failure]:
        notes.append(f"{counted(len(failures), 'call')} failed: {quoted(failures[0].message, 300)}")
        if answer.answer is None:
            raise (InputError if failures[0].kind == "rejected" else ProviderError)(notes[-1])
    cost = total_cost({"": settings.price or find_price(target)}, records.values())
    return replace(answer, calls=len(records), cost=cost, notes=(*answer.notes, *notes))


async def _collect(
    survey: AskSurvey, item: Item, settings: Settings, target: Target
) -> dict[Key, Record]:
    records: dict[Key, Record] = {}
    model = open_model(settings, target)
    try:
        runner = Runner(
            model, lambda r: records.update({r.request.key: r}), settings.concurrency or 16
        )
        await runner.collect(
            lambda item, known: survey.adapted({item.id: known}).plan(item, known),
            [item],
            lambda _: {},
        )
    finally:
        await model.close()
    return records
