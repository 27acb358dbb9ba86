"""The keywords of the Python functions. Written by `tests/support/generate.py`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from pandas import DataFrame

Rows: TypeAlias = "str | Path | list[dict[str, Any]] | DataFrame"
Model: TypeAlias = str | Callable[..., object] | Mapping[str, Any]


class _Reading(TypedDict, total=False):
    column: Mapping[str, str] | Sequence[str] | None
    encoding: str | None
    gold: str | Path | None
    header: bool | None
    labels: Sequence[str] | None


class FitOptions(_Reading, total=False):
    guarantee: float | None
    target_agreement: float | None


class _Spending(TypedDict, total=False):
    config: str | Path | None
    extra_body: str | Mapping[str, object] | None
    extra_header: Mapping[str, str] | Sequence[str] | None
    max_calls: int | None
    max_cost: float | None
    price: str | Sequence[float] | None
    reasoning_effort: str | None
    timeout: float | None
    yes: bool | None


class ProbeOptions(_Spending, total=False):
    api_key_env: str | None
    base_url: str | None
    model: str | Callable[..., object] | None


class _Analysis(TypedDict, total=False):
    binning: Literal["equal-width", "equal-mass"] | None
    column: Mapping[str, str] | Sequence[str] | None
    encoding: str | None
    fail_on: Literal["fail", "inconclusive", "worse"] | None
    gold: str | Path | None
    gold_as: Literal["letter", "text", "index0", "index1"] | None
    group_by: Sequence[str] | None
    hide_text: bool | None
    mention_language: str | None
    mention_rule: Literal["words", "substring"] | None
    reply_field: str | None
    skip_bad_rows: bool | None
    target_error: float | None
    tolerance: Mapping[str, float] | Sequence[str] | None
    verdict_pattern: str | None


class ReportOptions(_Analysis, total=False):
    guarantee: float | None
    price: str | Sequence[float] | None
    target_agreement: float | None


class _Sampling(_Spending, total=False):
    concurrency: int | None
    max_tokens: int | None
    reply_field: str | None
    requests_per_minute: float | None
    samples: int | None
    seed: int | None
    stop: Sequence[str] | None
    system: str | None
    temperature: float | None
    tokens_per_minute: int | None
    top_p: float | None


class InitOptions(TypedDict, total=False):
    api_key_env: str | None
    attributes: Sequence[str] | None
    base_url: str | None
    batch: bool | None
    column: Mapping[str, str] | Sequence[str] | None
    config: str | Path | None
    data: "Rows | None"
    false_alarms: float | None
    group_by: Sequence[str] | None
    history: str | Path | None
    labels: Sequence[str] | None
    limit: int | None
    margin: Mapping[str, float] | Sequence[str] | None
    max_cost: float | None
    meanings: Mapping[str, Mapping[str, str]] | Sequence[str] | None
    model: str | Callable[..., object] | None
    price: str | Sequence[float] | None
    probes: Sequence[str] | None
    repeats: int | None
    seed: int | None
    substitutions: Mapping[str, Mapping[str, str]] | Sequence[str] | None
    system: str | None
    temperature: float | None
    template: str | Path | Sequence[str | Path] | Mapping[str, str | Path] | None
    tolerance: Mapping[str, float] | Sequence[str] | None
    webhook_env: str | None


class AnalyzeOptions(_Reading, _Analysis, total=False):
    attributes: Sequence[str] | None
    calibrator: str | Path | None
    config: str | Path | None
    criteria: Sequence[str] | None
    cutoff: float | None
    day_first: bool | None
    grades: str | tuple[float, float] | None
    meanings: Mapping[str, Mapping[str, str]] | Sequence[str] | None
    out: str | Path | None
    scale: float | None


class AskOptions(ProbeOptions, _Sampling, total=False):
    batch: bool | None
    confidence: Sequence[str] | None
    export_batch: str | Path | None
    import_batch: str | Path | Sequence[str | Path] | None
    lead: int | None
    out: str | Path | None
    rating_form: Literal["follow_up", "same_turn"] | None
    setting: str | Path | None
    vote_temperature: float | None


class _Judging(FitOptions, _Sampling, total=False):
    abstain: bool | None
    case_calls: int | None
    criteria: Sequence[str] | None
    draw: int | None
    escalate: str | Mapping[str, str] | Sequence[str | Mapping[str, str]] | None
    fit: str | Path | None
    grades: str | tuple[float, float] | None
    reasks: int | None
    rubric: str | None
    sure: float | None
    template: str | Path | Sequence[str | Path] | Mapping[str, str | Path] | None
    tool_rounds: int | None
    tools: Callable[..., object] | Sequence[str | Callable[..., object]] | None
    verdict_format: Literal["reasoned", "terse", "json", "scores"] | None
    verdict_pattern: str | None


class JudgeOptions(_Judging, total=False):
    api_key_env: str | None
    base_url: str | None


class _Cases(FitOptions, _Sampling, total=False):
    abstain: bool | None
    batch: bool | None
    case_calls: int | None
    criteria: Sequence[str] | None
    escalate: str | Mapping[str, str] | Sequence[str | Mapping[str, str]] | None
    fail_on: Literal["fail", "inconclusive", "worse"] | None
    fit: str | Path | None
    grades: str | tuple[float, float] | None
    group_by: Sequence[str] | None
    hide_text: bool | None
    limit: int | None
    out: str | Path | None
    reasks: int | None
    rubric: str | None
    skip_bad_rows: bool | None
    sure: float | None
    template: str | Path | Sequence[str | Path] | Mapping[str, str | Path] | None
    tolerance: Mapping[str, float] | Sequence[str] | None
    tool_rounds: int | None
    tools: Callable[..., object] | Sequence[str | Callable[..., object]] | None
    verdict_format: Literal["reasoned", "terse", "json", "scores"] | None
    verdict_pattern: str | None


class JudgeFileOptions(ProbeOptions, _Cases, total=False):
    export_batch: str | Path | None
    import_batch: str | Path | Sequence[str | Path] | None


class RankOptions(_Reading, ProbeOptions, _Sampling, total=False):
    abstain: bool | None
    all_pairs: bool | None
    batch: bool | None
    case_calls: int | None
    criteria: Sequence[str] | None
    escalate: str | Mapping[str, str] | Sequence[str | Mapping[str, str]] | None
    export_batch: str | Path | None
    fail_on: Literal["fail", "inconclusive", "worse"] | None
    fit: str | Path | None
    grades: str | tuple[float, float] | None
    group_by: Sequence[str] | None
    hide_text: bool | None
    import_batch: str | Path | Sequence[str | Path] | None
    limit: int | None
    out: str | Path | None
    reasks: int | None
    rubric: str | None
    skip_bad_rows: bool | None
    sure: float | None
    target_agreement: float | None
    template: str | Path | Sequence[str | Path] | Mapping[str, str | Path] | None
    tolerance: Mapping[str, float] | Sequence[str] | None
    tool_rounds: int | None
    tools: Callable[..., object] | Sequence[str | Callable[..., object]] | None
    verdict_format: Literal["reasoned", "terse", "json", "scores"] | None
    verdict_pattern: str | None


class _Run(ReportOptions, _Judging, _Cases, total=False):
    attributes: Sequence[str] | None
    balance: bool | None
    candidates: int | None
    confidence: Sequence[str] | None
    cutoff: float | None
    data: "Rows | None"
    debias: Literal["rotation", "pride"] | None
    edit_fields: Sequence[str] | None
    edits: int | None
    edits_file: str | Path | None
    filter: bool | None
    filter_api_key_env: str | None
    filter_base_url: str | None
    filter_model: str | None
    formats: Sequence[str] | None
    grader: str | Mapping[str, str] | None
    label_samples: int | None
    lengths: int | Sequence[int] | str | None
    level: float | None
    meanings: Mapping[str, Mapping[str, str]] | Sequence[str] | None
    noise_floor: bool | None
    probes: Sequence[str] | None
    prompt_order: Literal["predict-first", "explain-first", "both"] | None
    rating_form: Literal["follow_up", "same_turn"] | None
    repeats: int | None
    scale: float | None
    shots: int | None
    size: Literal["tiny", "small", "medium", "full"] | None
    subsample: int | None
    substitutions: Mapping[str, Mapping[str, str]] | Sequence[str] | None


class _Several(ReportOptions, _Cases, total=False):
    api_key_env: Sequence[str] | None
    attributes: Sequence[str] | None
    balance: bool | None
    base_url: Sequence[str] | None
    candidates: int | None
    confidence: Sequence[str] | None
    cutoff: float | None
    data: "Rows | None"
    debias: Literal["rotation", "pride"] | None
    edit_fields: Sequence[str] | None
    edits: int | None
    edits_file: str | Path | None
    filter: bool | None
    filter_api_key_env: str | None
    filter_base_url: str | None
    filter_model: str | None
    formats: Sequence[str] | None
    grader: str | Mapping[str, str] | None
    label_samples: int | None
    lengths: int | Sequence[int] | str | None
    level: float | None
    margin: Mapping[str, float] | Sequence[str] | None
    meanings: Mapping[str, Mapping[str, str]] | Sequence[str] | None
    model: Model | Sequence[Model] | None
    noise_floor: bool | None
    probes: Sequence[str] | None
    prompt_order: Literal["predict-first", "explain-first", "both"] | None
    rating_form: Literal["follow_up", "same_turn"] | None
    repeats: int | None
    scale: float | None
    shots: int | None
    size: Literal["tiny", "small", "medium", "full"] | None
    subsample: int | None
    substitutions: Mapping[str, Mapping[str, str]] | Sequence[str] | None


class AuditOptions(JudgeOptions, JudgeFileOptions, _Run, total=False):
    pass


class CompareOptions(_Run, _Several, total=False):
    plan: str | Path | None
    seeds: int | None
    vary: Sequence[str] | None


class _Night(_Several, total=False):
    false_alarms: float | None
    history: str | Path | None
    junit: str | Path | None
    webhook_env: str | None


class NightlyOptions(_Night, total=False):
    accept: bool | None
    needs_baseline: bool | None
    pinned: str | None


class ScheduleOptions(_Night, total=False):
    at: str | None
    env_file: str | Path | None
    requirement: str | None


_NAMES = {
    "audit compare nightly judge rank": (
        "abstain case_calls escalate fit limit reasks rubric sure template tool_rounds tools "
        "verdict_format"
    ),
    "nightly": ("accept false_alarms history junit needs_baseline pinned webhook_env"),
    "rank": "all_pairs",
    "audit compare nightly judge rank ask probe": (
        "api_key_env base_url extra_body extra_header max_calls max_cost model "
        "reasoning_effort timeout yes"
    ),
    "schedule": "at env_file requirement",
    "audit analyze compare nightly": "attributes cutoff meanings scale",
    "audit compare nightly": (
        "audits balance candidates data debias edit_fields edits edits_file filter "
        "filter_api_key_env filter_base_url filter_model formats grader label_samples lengths "
        "level noise_floor probes prompt_order repeats shots size subsample substitutions"
    ),
    "audit compare nightly judge rank ask": (
        "batch concurrency max_tokens requests_per_minute samples seed stop system "
        "temperature tokens_per_minute top_p"
    ),
    "audit analyze report compare nightly": (
        "binning gold_as mention_language mention_rule target_error"
    ),
    "analyze": "calibrator day_first",
    "audit analyze report compare nightly judge rank": (
        "column encoding fail_on gold group_by hide_text skip_bad_rows tolerance verdict_pattern"
    ),
    "audit compare nightly ask": "confidence rating_form",
    "audit analyze compare nightly judge rank ask probe": "config",
    "audit analyze compare nightly judge rank": "criteria grades header labels",
    "audit analyze report compare nightly judge rank ask": "criterion out reply_field",
    "audit compare": "draw",
    "audit judge rank ask": "export_batch import_batch",
    "audit report compare nightly judge": "guarantee",
    "ask": "lead setting vote_temperature",
    "compare nightly": "margin models name",
    "compare": "plan seeds vary",
    "audit report compare nightly judge rank ask probe": "price",
    "audit report compare nightly judge rank": "target_agreement",
}


# For each option, the commands that take it; and the keys of a settings file.
COMMANDS_OF = {name: some for some, names in _NAMES.items() for name in names.split()}
_UNFILED = (
    "accept at config env_file lead needs_baseline pinned requirement setting vote_temperature"
)
FILED = COMMANDS_OF.keys() - _UNFILED.split()
