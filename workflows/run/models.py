"""The settings of each model, for a command that takes several."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, TypeVar

from voirdire.client.connect import DEFAULT_MODEL
from voirdire.client.resolve import given, resolve
from voirdire.client.settings import endpoint_of
from voirdire.errors import InputError
from voirdire.options import declared
from voirdire.workflows.run.settings import SeveralSettings

S = TypeVar("S", bound=SeveralSettings)


def each_model(kind: type[S], options: Mapping[str, Any]) -> list[S]:
    """From `model`, given once or more, or else from the settings file's `[[models]]`."""
    shared = {k: v for k, v in given(options).items() if k not in kind.command.repeated}
    models, urls, keys = (_listed(options.get(name)) for name in kind.command.repeated)
    stored = resolve(kind, shared).models
    entries = [_entry(model, stored) for model in models] or [dict(one) for one in stored] or [{}]
    for name, values in (("base_url", urls), ("api_key_env", keys)):
        if len(values) not in (0, 1, len(entries)):
            raise InputError(f"Give `--{name.replace('_', '-')}` once, or once for each `--model`.")
        # One value is a default for all, which a model's own overrides.
        for entry, value in zip(entries, cycle(values)):
            if value and (len(values) > 1 or name not in entry):
                entry[name] = value
    homes = {e.get("base_url") or str(e.get("model")).partition("/")[0] for e in entries}
    if len(keys) == 1 and len(homes - {"local"}) > 1:
        raise InputError(
            "One `--api-key-env` would send one key to several hosts. Give it once for each "
            '`--model`, with "" for none.'
        )
    every = [resolve(kind, shared, entry) for entry in entries]
    sharing = (
        one for one, entry in zip(every, entries, strict=True) if "extra_header" not in entry
    )
    if len({one.host for one in sharing if one.extra_header}) > 1 or (
        "extra_header" in shared and len({one.host for one in every}) > 1
    ):
        raise InputError(
            "One `--extra-header` would go to several hosts. Give each model its own "
            "`extra_header`, under `[[models]]` in the settings file."
        )
    if not any(str(one.model).startswith("judge/") for one in every):
        return every
    # The judge's options have their effect there, though the other models ignore them.
    judging = {name for name, option in declared(kind).items() if "judge" in option.audits.split()}
    return [one.model_copy(update={"given": one.given - judging}) for one in every]


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _entry(model: Any, stored: Sequence[dict[str, Any]]) -> dict[str, Any]:
    if isinstance(model, Mapping):
        return dict(model)
    if isinstance(model, str) and endpoint_of(model).base_url:
        return endpoint_of(model).model_dump(exclude_unset=True)
    known = (one for one in stored if model in (one.get("name"), one.get("model")))
    return dict(next(known, {"model": model}))


def labels(names: Sequence[str]) -> list[str]:
    """Distinct names, numbered where they repeat."""
    counts = Counter(names)
    seen = Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def label_of(settings: SeveralSettings) -> str:
    return settings.name or (settings.model or DEFAULT_MODEL).removeprefix("local/")


def folder_name(label: str) -> str:
    return re.sub(r"[^\w.]+", "-", label).strip("-.")[-80:] or "model"
