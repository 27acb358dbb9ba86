"""`voirdire compare` as a function."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.analyze import analyze
from voirdire.api.audit import write_run
from voirdire.audits.catalog import AUDITS
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import resolve
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.keywords import CompareOptions
from voirdire.options import declared, flag
from voirdire.reports.files import Report, write_report
from voirdire.wording import suggestion
from voirdire.workflows.compare.analysis import arms_of, conclude_comparison
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.live import Comparison
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.compare.storing import comparison_of, store_comparison
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.folders import claim, run_folder
from voirdire.workflows.run.manifest import Manifest, Plan, load_manifest, shareable_options
from voirdire.workflows.run.reopen import reanalysis, reopen
from voirdire.workflows.run.settings import AnalyzeSettings, Reanalysis


def compare(*runs_or_audits: str | Path, **options: Unpack[CompareOptions]) -> Report:
    """Compare stored runs or files of grades, or the models in `model=[...]` on the audits named.

    A model is a name, or a dict of its own settings.
    """
    return run_blocking(compare_async(*runs_or_audits, **options))


async def compare_async(*runs_or_audits: str | Path, **options: Unpack[CompareOptions]) -> Report:
    """`compare`, for async code."""
    audits, folders = sort_arguments(runs_or_audits, options)
    if folders:
        return await asyncio.to_thread(compare_stored, folders, options)
    return await compare_live(Comparison.of(audits, options), Watcher())


async def compare_live(comparison: Comparison, watcher: Watcher) -> Report:
    return replace(await comparison.run(watcher, write_run), fail_on=comparison.settings.fail_on)


def lock_plan(path: str | Path, *audits: str, **options: Unpack[CompareOptions]) -> Plan:
    """Write down what `compare` will do with these options. It makes one trial call a model."""
    return run_blocking(Comparison.of(audits, options).lock(Path(path), Watcher()))


def sort_arguments(words: Sequence[str | Path], options: Any) -> tuple[list[str], list[Path]]:
    """Audits' names, or run folders."""
    stored = not options.get("model")
    folders = [
        Path(w) for w in words if w not in AUDITS or (stored and Path(w, "manifest.json").exists())
    ]
    if folders and not (stored and len(folders) == len(words)):
        hint = suggestion(str(folders[0]), list(AUDITS))
        raise InputError(f"Name run folders, or audits and models, but not both. {hint}")
    return ([], folders) if folders else ([str(word) for word in words], [])


def compare_stored(paths: Sequence[Path], options: Mapping[str, Any]) -> Report:
    if len({path.expanduser().resolve() for path in paths}) < max(len(paths), 2):
        raise InputError("Name two or more run folders, each once; or pass `--model` twice.")
    settings = resolve(CompareSettings, options)
    folder = run_folder(settings)
    taken = {*declared(Reanalysis), "vary", "margin", "plan", "out", "config"}
    if files := all(path.expanduser().is_file() for path in paths):
        taken |= set(declared(AnalyzeSettings))
    for name in sorted(settings.given & declared(CompareSettings).keys() - taken):
        raise InputError(f"`{flag(name)}` has no effect on stored runs. It is for `--model`s.")
    runs = _analyzed(paths, options, folder) if files else [reopen(p, options) for p in paths]
    arms = arms_of(runs)
    settings.refuse_idle(sorted({use for a in arms for run in a.runs for use in run.manifest.uses}))
    kept = {k: v for k, v in shareable_options(settings).items() if k in Reanalysis.model_fields}
    manifest = Manifest(command="compare", files=list(map(str, paths)), options=kept)
    report = store_comparison(comparison_of(arms, settings, folder, manifest), write_run)
    return replace(report, fail_on=settings.fail_on)


def _analyzed(
    paths: Sequence[Path], options: Mapping[str, Any], folder: RunFolder
) -> list[Outcome]:
    """Files of grades, each as `analyze` would store it."""
    claim(folder, Manifest(options={}))
    known = declared(AnalyzeSettings).keys() - {"out", "fail_on"}
    own = {name: value for name, value in options.items() if name in known}
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    if options.get("hide_text"):
        raise InputError(
            "A comparison keeps a copy of each file. Make it without `--hide-text`, and share "
            "`voirdire report RUN --hide-text --out FOLDER`."
        )
    runs = []
    for path, name in zip(paths, names, strict=True):
        try:
            runs.append(analyze("grading", path, out=folder.path / "runs" / name, **own).outcome)
        except InputError as error:
            hint = "`compare` reads a file as grades; for other outputs, run `analyze` on it first."
            raise InputError(f"{error} {hint}") from None
    return runs


def report_again(folder: RunFolder, out: Path, options: dict[str, Any]) -> Report:
    manifest = load_manifest(folder)
    manifest.options = reanalysis(manifest.options, options)
    if options.get("fail_on") == "worse":
        manifest.options["fail_on"] = "worse"
    taken = (*Reanalysis.model_fields, "vary", "margin")
    own = {k: v for k, v in manifest.options.items() if k in taken}
    arms = [
        Arm(name, [reopen(folder.path / path, options) for path in paths])
        for name, paths in manifest.runs.items()
    ]
    settings = CompareSettings.model_validate(own)
    return write_report(conclude_comparison(arms, manifest, folder.path, settings), out)
