"""`voirdire ask` as a function."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from voirdire.api.blocking import run_blocking
from voirdire.audits.cisc.asking import VOTE_TEMPERATURE, Answer, AskSurvey
from voirdire.audits.cisc.setting import SETTING_FILE, AskSetting
from voirdire.audits.collect import open_model
from voirdire.audits.data.text import read_text
from voirdire.audits.paths.survey import make_rater
from voirdire.audits.settings import Settings, resolve
from voirdire.audits.setup import Setup
from voirdire.audits.wording import counted, quoted
from voirdire.errors import InputError, ProviderError
from voirdire.judge.confidence import Method
from voirdire.judge.connect import identify
from voirdire.judge.prices import find_price, total_cost
from voirdire.judge.runner import Runner
from voirdire.judge.types import Item, Key, Record, Target
from voirdire.stats import stopping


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
    item = Item(
        "question", {"question": question.encode(errors="replace").decode()}, tuple(choices)
    )
    survey = _survey(item, settings, target, _saved(Path(setting), target) if setting else None)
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
    cost = total_cost(settings.price or find_price(target), records.values())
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


def _survey(item: Item, settings: Settings, target: Target, saved: AskSetting | None) -> AskSurvey:
    setup = Setup(settings, target, ("cisc",), "full", 1, None, None)
    fields = setup.fields([item], "path", temperature=0.7, short=512)
    rater = make_rater(settings, target)
    fields |= {"samples": stopping.MOST_PATHS, "rater": replace(rater, methods=rater.methods[:1])}
    fields |= {"lead": stopping.LEAD, "vote_temperature": VOTE_TEMPERATURE}
    if saved:
        if saved.confidence not in (None, *get_args(Method)):
            raise InputError(
                f"That setting weights by a recorded column, {quoted(saved.confidence)}, which "
                "`ask` cannot obtain. Pass its `--lead` and `--vote-temperature` by hand."
            )
        methods = (saved.confidence,) if saved.confidence else ()
        tuned = saved.survey or {"rater": vars(rater)}
        fields |= {k: tuned[k] for k in ("shots", "system") if tuned.get(k) and not fields.get(k)}
        if "decoding" in tuned and settings.temperature is None:
            temperature = tuned["decoding"]["temperature"]
            fields["decoding"] = replace(fields["decoding"], temperature=temperature)
        fields["rater"] = tuned["rater"] | {"methods": methods, "dropped": ()}
        fields |= saved.model_dump(include={"lead", "samples", "vote_temperature"})
    return AskSurvey.model_validate(
        fields | ({"samples": settings.samples} if settings.samples else {})
    )


def _saved(path: Path, target: Target) -> AskSetting:
    file = path / SETTING_FILE if path.is_dir() else path
    try:
        saved = AskSetting.model_validate_json(read_text(file))
    except ValidationError:
        raise InputError(f"{quoted(file, 200)} is not a setting saved by a `cisc` audit.") from None
    if saved.model not in (None, target.name):
        raise InputError(
            f"That setting was tuned on {quoted(saved.model)}, not {quoted(target.name)}."
        )
    return saved
