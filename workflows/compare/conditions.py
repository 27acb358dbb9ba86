"""The conditions that a run was made under, and where the arms of a comparison differ in them."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import survey_of
from voirdire.audits.marking.marks import in_words
from voirdire.audits.paths.survey import PathSurvey
from voirdire.client.settings import EXTRAS
from voirdire.errors import InputError
from voirdire.prompts.template import content_hash
from voirdire.types import Item, refused
from voirdire.wording import quoted
from voirdire.workflows.run.conclude import Outcome, analysis_settings
from voirdire.workflows.run.manifest import Manifest

# By condition, then by the place within it, such as `paths.temperature`.
Conditions = dict[str, dict[str, Any]]
# By survey.
Items = Mapping[str, Sequence[Item]]

# What a vendor uses when it refuses to be told a temperature.
FIXED_TEMPERATURE = 1.0
_NO_TEMPLATE = ("seed", "draw", "levels", "decoding", "samples", "rater", "system", "reach")


@dataclass(frozen=True)
class Arm:
    """A model under one set of conditions, with a run for each seed."""

    name: str
    runs: list[Outcome]


def planned(manifest: Manifest, audits: Collection[str]) -> Conditions:
    found: Conditions = {name: {} for name in ("template", "system", "decoding", "confidence")}
    for name in {survey_of(audit) for audit in audits} & manifest.parts.keys():
        survey = manifest.parts[name].survey
        decoding = asdict(survey.decoding) | {
            "temperature": float(survey.decoding.temperature),
            "top_p": survey.decoding.top_p or 1.0,
            "stop": list(survey.decoding.stop),
        }
        del decoding["top_logprobs"]
        if isinstance(survey, PathSurvey):
            decoding["samples"] = survey.samples
            found["confidence"] = {"method": survey.rater.methods[0], "form": survey.rater.form}
        found["decoding"] |= {f"{name}.{key}": value for key, value in decoding.items()}
        found["system"][name] = survey.system and content_hash(survey.system)
        found["template"][name] = _template_hash(survey)
    if manifest.model:
        found["decoding"] |= {name: getattr(manifest.model, name) for name in EXTRAS}
        if body := manifest.model.extra_body:
            found["decoding"]["extra_body"] = content_hash(body)
    if manifest.parts:
        analysis = analysis_settings(manifest)
        pattern = analysis.verdict_pattern
        found["template"]["verdict_pattern"] = pattern and content_hash(pattern)
        if analysis.reply_field:
            found["template"]["reply_field"] = content_hash(analysis.reply_field)
    return found


def _template_hash(survey: Survey) -> str:
    """Of all that is no condition of its own, and not free to differ."""
    rest = survey.model_dump(mode="json", exclude={*_NO_TEMPLATE, *survey.incidental})
    rest["prompts"].pop("filter", None)
    if rest.get("grader") is None:  # Locked plans may be older than this field.
        rest.pop("grader", None)
    return content_hash(json.dumps(rest, sort_keys=True))


def actual(run: Outcome, audits: Collection[str]) -> Conditions:
    """With every fallback taken into account."""
    found = planned(run.manifest, audits)
    for place in found["decoding"]:
        if place.endswith(".temperature") and refused("temperature", run.adaptations):
            found["decoding"][place] = FIXED_TEMPERATURE
    for result in (run.results[audit] for audit in audits):
        if found["confidence"] and result.facts.get("confidence_method"):
            found["confidence"]["method"] = result.facts["confidence_method"]
    return found


def differences(named: Mapping[str, Conditions]) -> dict[str, str]:
    """For each condition that differs, a sentence on how."""
    (first, ours), *others = named.items()
    found: dict[str, str] = {}
    for name, theirs in others:
        for condition, places in ours.items():
            for place in sorted(places.keys() & theirs[condition].keys()):
                one, other = places[place], theirs[condition][place]
                if one == other:
                    continue
                if condition in ("template", "system"):  # Their values are hashes.
                    how = f"{quoted(first)} and {quoted(name)} differ in `{place}`"
                else:
                    how = (
                        f"`{place}` is {quoted(one)} for {quoted(first)} and {quoted(other)} for "
                        f"{quoted(name)}"
                    )
                found.setdefault(condition, how)
    return found


def placement(runs: Mapping[str, Items], audits: Collection[str]) -> dict[str, str]:
    """Whether options stand in other places. Items that differ beyond that cannot be paired."""
    found = {}
    for first, name, ours, theirs in _same_ids(runs, audits):
        where = f"item {quoted(ours.id)} of {quoted(first)} and {quoted(name)}"
        if any(
            None not in pair and pair[0] != pair[1]
            for pair in zip(_content(ours), _content(theirs), strict=True)
        ):
            raise InputError(
                f"The runs differ in their data: {where} is not the same. Runs on a starter suite "
                "need the same `--seed` and `--level`; `--draw` gives other sampling seeds. To "
                "compare other answers to the same questions, have one judge grade them all."
            )
        if ours.choices and theirs.choices and ours.choices != theirs.choices:
            found["placement"] = f"{quoted(first)} and {quoted(name)} order the options differently"
    return found


def refuse_undeclared(found: Mapping[str, str], declared: Collection[str]) -> None:
    if undeclared := [condition for condition in found if condition not in declared]:
        causes = "; ".join(f"{condition} ({found[condition]})" for condition in undeclared)
        raise InputError(
            f"The arms differ in {causes}. Make that the same, or declare it as a variable with "
            f"`--vary {','.join([*declared, *undeclared])}`."
        )


def _same_ids(
    runs: Mapping[str, Items], audits: Collection[str]
) -> Iterator[tuple[str, str, Item, Item]]:
    (first, base), *others = runs.items()
    for survey in sorted({survey_of(audit) for audit in audits}):
        # A recorded file may hold an id several times; its first row stands for it.
        known = {item.id: item for item in reversed(base.get(survey, ()))}
        for name, run in others:
            for key, item in {item.id: item for item in reversed(run.get(survey, ()))}.items():
                if key in known:
                    yield first, name, known[key], item


def _content(item: Item) -> Sequence[object]:
    texts = [
        item.fields.get(k) for k in ("context", "question", "answer_a", "answer_b", "candidate")
    ]
    gold = item.gold and in_words(item, item.gold)
    return [*texts, sorted(item.choices) or None, gold, item.edits]
