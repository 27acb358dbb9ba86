"""The facts about a run that more than one renderer states, and that reproduce it."""

import re
import shlex
from collections.abc import Iterator

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Finding, Grid, Result
from voirdire.audits.paths.survey import PathSurvey
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.audits.templates.survey import FormatSurvey
from voirdire.options import declared, flags
from voirdire.prompts.template import content_hash
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.settings import AnalyzeSettings

_OPTIONS = declared(AnalyzeSettings) | declared(CompareSettings) | declared(NightlySettings)
_HIDDEN = "(left out)"


def subject(outcome: Outcome) -> str:
    model = outcome.manifest.model
    return outcome.subject or (model.name if model else "recorded outputs")


def why_stopped(outcome: Outcome) -> str | None:
    stopped = outcome.manifest.stopped
    # The cause may quote a reply.
    return "The run stopped early." if stopped and outcome.analysis.hide_text else stopped


def evidence(result: Result, finding: Finding) -> str:
    if finding.brief or finding.metric is None:
        return finding.brief
    metric = result.metrics[finding.metric]
    return f"{metric.label}: {shown(metric.estimate, metric.unit)}"


def from_python(outcome: Outcome) -> bool:
    """Whether a model was a function that no command can name."""
    given = outcome.manifest.options.get("model")
    models = given if isinstance(given, list) else [given]
    return any(re.fullmatch(r"python/[^:.]*", str(model)) for model in models)


def command(outcome: Outcome) -> str:
    manifest = outcome.manifest
    hide = outcome.analysis.hide_text
    named = manifest.audits if manifest.command in ("audit", "analyze") else manifest.named_audits
    files = ["..."] if hide and manifest.files else manifest.files
    words = ["voirdire", manifest.command, *named, *files]
    for name, value in manifest.options.items():
        if (name, manifest.command) == ("data", "judge"):
            words.append("..." if hide else value)
        # A settings file may hold options for audits that did not run.
        elif _OPTIONS[name].serves(manifest.uses) or not manifest.uses:
            words += flags(
                name, "..." if hide and _OPTIONS[name].private else value, _OPTIONS[name]
            )
    return shlex.join(words)


def facts(outcome: Outcome) -> list[tuple[str, ...]]:
    manifest, model = outcome.manifest, outcome.manifest.model
    tolerances = outcome.analysis.tolerance.model_dump()
    sittings = [f"{s.started} to {s.ended or 'an unknown end'}" for s in manifest.sittings]
    rows = {
        "Voirdire": manifest.voirdire,
        "Model asked for": model and model.name,
        "Server": model and model.base_url,
        "Reasoning effort": model and model.reasoning_effort,
        "Extra headers": model and model.extra_header,
        "Engine": model and ", ".join(model.engine.values()),
        **{f"Model for {role}": h.model.name for role, h in manifest.helpers.items()},
        "Model that answered": ", ".join(manifest.served_models[:10]),
        "Fingerprint": ", ".join(manifest.fingerprints[:10]),
        "Time": "; ".join(sittings),
        "Tolerances": ", ".join(f"{name} {value:g}" for name, value in tolerances.items()),
    }
    return [(name, value) for name, value in rows.items() if value]


def parts(outcome: Outcome) -> Iterator[tuple[Grid, list[tuple[str, str]]]]:
    """For each survey, its settings and its full prompts."""
    hide, options = outcome.analysis.hide_text, outcome.manifest.options
    for name, part in outcome.manifest.parts.items():
        survey = part.survey
        paths = survey if isinstance(survey, PathSurvey) else None
        repeats = (
            isinstance(survey, ProbedSurvey | FormatSurvey) and survey.repeated and survey.repeats
        )
        levels = ", ".join(map(str, survey.levels))
        source = _HIDDEN if hide else part.source
        rows = {
            "Data": source if part.source else f"starter suite, level {levels}",
            "Columns": not hide and ", ".join(f"{k} = {v}" for k, v in part.columns.items()),
            "Items": part.items,
            "Data hash": part.data_hash[:12],
            "Hash of the prompts' text": content_hash("".join(survey.prompts.values())),
            "Samples a question": paths and paths.samples,
            "Examples shown first": len(survey.shots),
            "Times a repeated prompt is asked": repeats,
            "Probes": isinstance(survey, ProbedSurvey) and ", ".join(survey.probing.names),
            "Seed": str(survey.seed),
            "Draw": survey.draw,
            "Temperature": f"{survey.decoding.temperature:g}",
            "Top-p": survey.decoding.top_p or "not set",
            "Token limit": survey.decoding.max_tokens,
        }
        own = hide and options.keys() & {"template", "formats"}
        prompts = [
            ("Prompt" if kind == "ask" else f"Prompt ({kind})", text)
            for kind, text in survey.prompts.items()
            if not own
        ]
        if survey.system and not hide:
            prompts.append(("System message", survey.system))
        ratings = paths.rater.prompts if paths else {}
        prompts += [(f"Rating prompt ({kind})", text) for kind, text in ratings.items()]
        filled: list[tuple[str, ...]] = [(key, str(value)) for key, value in rows.items() if value]
        yield Grid(f"Settings of `{name}`", ("Setting", "Value"), filled), prompts
