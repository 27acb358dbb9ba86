"""Writes what follows from the code: the typed keywords, the references and the tutorials' output.

python tests/support/generate.py [FILE...]
"""

import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import get_origin

from references import command_page, python_page
from tutorials import with_output

from voirdire.api.settings import COMMANDS
from voirdire.cli.declare import leaves
from voirdire.judge.settings import FitSettings, JudgeSettings
from voirdire.options import offered

ROOT = Path(__file__).parents[2]
TAKERS = {name.title().replace("Judge", "JudgeFile"): kind for name, kind in COMMANDS.items()}
TAKERS |= {"Judge": JudgeSettings, "Fit": FitSettings}
# These are parameters of their own.
OWN = {("Judge", "model"), ("Report", "out")}
# Keywords that several functions have in common.
SHARED = {
    "_Spending": "Probe Audit Compare",
    "_Sampling": "Ask Audit Compare Judge",
    "_Reading": "Analyze Audit Compare Judge Fit",
    "_Analysis": "Analyze Audit Report",
    "_Judging": "Audit Compare Judge",
    "_Cases": "Audit Compare JudgeFile",
    "_Run": "Audit Compare",
    "_Several": "Compare Nightly",
    "_Night": "Nightly Schedule",
}
HEAD = '''"""The keywords of the Python functions. Written by `tests/support/generate.py`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from pandas import DataFrame

Rows: TypeAlias = "str | Path | list[dict[str, Any]] | DataFrame"
Model: TypeAlias = str | Callable[..., object] | Mapping[str, Any]
'''


def keyword_type(kind, name, option):
    annotation = kind.model_fields[name].annotation
    if name in kind.command.repeated:
        return "Model | Sequence[Model]" if name == "model" else "Sequence[str]"
    if option.keyword:
        return option.keyword
    parts = leaves(annotation)
    if get_origin(annotation) is dict:
        return f"Mapping[str, {parts[1].__name__}] | Sequence[str]"
    words = [part for part in parts if isinstance(part, str)]
    one = "str | Path" if Path in parts else f"Literal{words}" if words else parts[0].__name__
    if ... not in parts:
        return one
    return (
        "Sequence[str]"
        if words or one == "str"
        else f"{one} | Sequence[{one}]" + " | str" * (one == "int")
    )


def typed_dicts():
    """Each inherits from the largest earlier ones that it holds, and lists the rest."""
    lines = {}
    for taker, kind in TAKERS.items():
        options = offered(kind).items()
        types = {
            k: f"{keyword_type(kind, k, o)} | None" for k, o in options if (taker, k) not in OWN
        }
        lines[f"{taker}Options"] = {
            f"{name}: {one!r}" if "Rows" in one else f"{name}: {one}" for name, one in types.items()
        }
    for name, sharers in SHARED.items():
        lines[name] = set.intersection(*(lines[f"{taker}Options"] for taker in sharers.split()))
    done = []
    for name in sorted(lines, key=lambda name: len(lines[name])):
        held = [other for other in done if lines[other] <= lines[name]]
        bases = [one for one in held if not any(lines[one] < lines[other] for other in held)]
        own = sorted(lines[name].difference(*(lines[base] for base in bases))) or ["pass"]
        yield (
            f"class {name}({', '.join(bases) or 'TypedDict'}, total=False):\n    "
            + "\n    ".join(own)
        )
        done.append(name)


def keywords():
    parts = [HEAD, *typed_dicts()]
    commands, filed = defaultdict(list), set()
    for command, kind in COMMANDS.items():
        names = sorted(kind.model_fields.keys() - {*kind.command.without, "given", "function"})
        filed |= (
            {*names} - {*kind.command.unfiled, "config"}
            if command not in ("init", "schedule")
            else set()
        )
        for name in names:
            commands[name].append(command)
    by_commands = defaultdict(list)
    for name, some in sorted(commands.items()):
        by_commands[
            " ".join(one for one in some if one not in ("init", "schedule")) or some[0]
        ].append(name)
    table = "".join(f"{some!r}: {wrapped(names)},\n" for some, names in by_commands.items())
    parts.append(f"_NAMES = {{\n{table}}}")
    parts.append(
        "# For each option, the commands that take it; and the keys of a settings file.\n"
        "COMMANDS_OF = {name: some for some, names in _NAMES.items() for name in names.split()}\n"
        f"_UNFILED = {' '.join(sorted(commands.keys() - filed))!r}\n"
        "FILED = COMMANDS_OF.keys() - _UNFILED.split()"
    )
    formatter = [
        sys.executable,
        "-m",
        "ruff",
        "format",
        "--stdin-filename",
        str(ROOT / "package/keywords.py"),
    ]
    return subprocess.run(
        formatter, input="\n\n\n".join(parts), capture_output=True, text=True, check=True, cwd=ROOT
    ).stdout


def wrapped(names):
    lines = [""]
    for name in names:
        if len(lines[-1] + name) > 84:
            lines.append("")
        lines[-1] += f"{name} "
    texts = "\n".join(map(repr, [*lines[:-1], lines[-1].strip()]))
    return f"(\n{texts}\n)" if len(texts) > 40 else texts


TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
GENERATED = {
    "package/keywords.py": keywords,
    "docs/commands.md": command_page,
    "docs/python.md": python_page,
    **{f"docs/tutorials/{page.name}": partial(with_output, page) for page in TUTORIALS},
}

if __name__ == "__main__":
    for file in sys.argv[1:] or GENERATED:
        (ROOT / file).write_text(GENERATED[file](), "utf-8")
