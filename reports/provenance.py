"""The facts about a run that more than one renderer states, and that reproduce it."""

import re
import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Finding, Grid, Result
from voirdire.audits.paths.survey import PathSurvey
from voirdire.audits.probes.survey import ProbedSurvey
from voirdire.audits.templates.survey import FormatSurvey
from voirdire.data.starters import levels
from voirdire.options import declared, flags
from voirdire.prompts.template import content_hash
from voirdire.reading.reasoning import CAUSES
from voirdire.wording import billed, counted, quoted
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.rank.settings import RankSettings
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.manifest import IN_MEMORY
from voirdire.workflows.run.settings import AnalyzeSettings

_OPTIONS = declared(AnalyzeSettings) | declared(CompareSettings) | declared(NightlySettings)
_OPTIONS |= declared(RankSettings)
_HIDDEN = "(left out)"


def subject(outcome: Outcome) -> str:
    model = outcome.manifest.model
    return outcome.subject or (model.name if model else "recorded outputs")


def why_stopped(outcome: Outcome) -> str | None:
    stopped = outcome.manifest.stopped
    # The cause may quote a reply.
    return "The run stopped early." if stopped and outcome.analysis.hide_text else stopped


def is_fallback(note: str, outcome: Outcome) -> bool:
    """Whether the note tells of a change to the experiment, which no reader may miss."""
    return "fell back" in note or any(note == one.note for one in outcome.adaptations)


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
            words += flags(name, shareable(name, outcome), _OPTIONS[name])
    return shlex.join(words)


def shareable(option: str, outcome: Outcome) -> object:
    hidden = outcome.analysis.hide_text and _OPTIONS[option].private
    return "..." if hidden else outcome.manifest.options[option]


def basis(outcome: Outcome) -> str:
    """When the run was made, on whose data, at what cost, and what of it was lost."""
    manifest = outcome.manifest
    said = []
    if manifest.sittings:
        day = datetime.fromisoformat(manifest.sittings[-1].started)
        said.append(f"{day.day} {day:%B %Y}")
    sources = [part.source for part in manifest.parts.values()] or manifest.files
    if own := list(dict.fromkeys(filter(None, sources))):
        items = max((result.counts.items for result in outcome.results.values()), default=0)
        name = quoted(PurePath(own[0]).name, 50) + (" and more" if len(own) > 1 else "")
        hidden = outcome.analysis.hide_text or own[0] in (IN_MEMORY, "the data")
        said.append(f"{counted(items, 'item')} from {'your data' if hidden else name}")
    if outcome.calls:
        said.append(f"{counted(outcome.calls, 'call')}, {billed(outcome.cost, outcome.cost_range)}")
    elif manifest.command in ("analyze", "rank") and manifest.files and not manifest.model:
        said.append("replies recorded earlier, so no calls")
    line = f"{'; '.join(said)}." if said else ""
    if None in sources:
        which = "The other items" if own else "The items"
        line += f" {which} are generated, so they say little about your own task."
    return f"{line} {_losses(outcome)}".strip()


def _losses(outcome: Outcome) -> str:
    # Audits that share replies have the same counts.
    counts = dict.fromkeys(result.counts for result in outcome.results.values())
    lost = {word: sum(getattr(one, cause) for one in counts) for cause, word in CAUSES.items()}
    causes = ", ".join(f"{n:,} {word}" for word, n in lost.items() if n)
    return causes and f"Replies not used: {causes}."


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
        source = _HIDDEN if hide else part.source
        rows = {
            "Data": source if part.source else f"starter suite, {levels.named(survey.levels)}",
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
