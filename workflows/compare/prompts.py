"""One model under several templates: an arm for each, and the audit that tries them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voirdire.audits.catalog import AUDITS
from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.workflows.compare.defaults import DEFAULT_AUDITS
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.run.choosing import table_of
from voirdire.workflows.run.design import design
from voirdire.workflows.run.models import each_model


def each_template(options: Mapping[str, Any]) -> list[CompareSettings]:
    """Empty unless several templates were given."""
    given = options.get("template")
    templates = list(given) if isinstance(given, list | tuple) else []
    if len(templates) < 2 or any(re.match("[a-z]+=", str(one)) for one in templates):
        return []
    arms = []
    for template in templates:
        first, *others = each_model(CompareSettings, {**options, "template": [template]})
        if others:
            raise InputError("Compare several models or several templates, not both at once.")
        first.refuse("formats", why="the templates are the formats that are compared")
        arms.append(first)
    sources = [arm.template[""] for arm in arms]
    files = [source.name for source in sources if isinstance(source, Path)]
    named = []
    for number, (arm, source) in enumerate(zip(arms, sources, strict=True), 1):
        name = f"template {number}"
        if isinstance(source, Path):
            name = source.name if files.count(source.name) == 1 else source.as_posix()
        # The built-in formats would be the same in every arm, and dilute the difference.
        own = {"name": name, "formats": ("none",)}
        vary = tuple(dict.fromkeys((*arm.vary, "template")))
        named.append(arm.model_copy(update=own | {"vary": vary}))
    return named


def audit_for(settings: CompareSettings) -> str:
    """A template serves one audit: the first that the data supports, or that its fields suit."""
    source = settings.template[""]
    if not settings.attributes:
        table = table_of(settings)
        fields = UserTemplate(source, table, grades=True).fields
        if "answer_a" in fields:
            return "pairwise"
        # A grader's prompt is one with or without labels, unless there is a gold answer to give.
        gold = table and table.find("answer") not in (None, table.find("candidate"))
        if "candidate" in fields and not gold:
            return "grading"
        if table is None:
            return "templates"
    for_any = {
        "template": dict.fromkeys(AUDITS, source),
        "formats": (),
        "given": settings.given - {"template"},
    }
    usual = DEFAULT_AUDITS if settings.data is not None else ["decisions"]
    supported = design((), settings.model_copy(update=for_any), usual).manifest.audits
    return next((name for name in DEFAULT_AUDITS if name in supported), supported[0])
