"""The manual's pages on the commands and on the Python names, from the code that declares them."""

import inspect
import re
from collections import defaultdict

import typer

import voirdire
from voirdire.api.settings import COMMANDS
from voirdire.audits.base.tolerances import Tolerances
from voirdire.cli.main import application
from voirdire.keywords import COMMANDS_OF
from voirdire.options import declared, offered

COMMANDS_HEAD = """# Commands and options

Generated from the code. `voirdire COMMAND --help` lists the options that a command takes. Each is
also a Python keyword and a key of [the settings file](data.md#settings-file), with `_` for `-`. A
flag that would have no effect is refused. Most switches have a `--no-NAME`.
"""
PYTHON_HEAD = """# Python reference

Generated from the code. `**options` are [the command's options](commands.md), as typed keywords.
Where a name is marked *async too*, the same name with `_async` can be awaited.

```python
import voirdire

report = voirdire.audit("pairwise", model="openai/NAME", data="pairs.jsonl", yes=True)
print(report.path, report.metrics, report.items.query("`pairwise.consistent` == 0"))
```
"""
# A field of a class, after the comment that describes it.
_FIELD = re.compile(r"^((?:    # .*\n)*)    ([a-z]\w*): ", re.M)
# A wide range says nothing that a refusal would not.
_RANGE = re.compile(r" From [\d,]+ to [\d,]*\d\.")


def command_page():
    lines = [COMMANDS_HEAD]
    panels = defaultdict(list)
    seen = set()
    for name, command in typer.main.get_command(application()).commands.items():
        arguments = [_usage(one) for one in command.params if one.param_type_name == "argument"]
        usage = " ".join(["voirdire", name, *arguments])
        lines.append(f"- `{usage}`: {command.help.splitlines()[0]}")
        for one in command.params:
            if one.param_type_name == "option" and one.opts[0] not in seen:
                seen.add(one.opts[0])
                panels[one.rich_help_panel or "Most used"].append(_entry(name, one))
    for panel, entries in panels.items():
        lines += ["", f"## {panel}", "", *entries]
    lines += ["", "## Tolerances", "", "These are the defaults of `--tolerance`.", ""]
    for name, option in declared(Tolerances).items():
        lines.append(f"- `{name}={Tolerances.model_fields[name].default}`: {option.help}.")
    return "\n".join(lines) + "\n"


def _usage(argument):
    name = argument.metavar if argument.required else f"[{argument.metavar}]"
    return name if argument.nargs == 1 else f"{name}..."


def _entry(command, parameter):
    """It names the one audit or command that it is for, unless its heading does."""
    flag = " ".join(filter(None, [parameter.opts[0], parameter.metavar]))
    option = offered(COMMANDS[command]).get(parameter.name)
    uses = option.audits.split() if option else []
    uses = uses or COMMANDS_OF.get(parameter.name, "").split()
    user = uses[0].rpartition(":")[2] if len(uses) == 1 else ""
    said = f"{parameter.rich_help_panel} {parameter.help}".lower()
    only = "" if user in said else f" For `{user}`."
    return f"- `{flag}`: {_RANGE.sub('', parameter.help)}{only}"


def python_page():
    named = {name: getattr(voirdire, name) for name in voirdire.__all__}
    classes = {name: one for name, one in named.items() if inspect.isclass(one)}
    errors = {name: one for name, one in classes.items() if issubclass(one, Exception)}
    lines = [PYTHON_HEAD, "## Functions", ""]
    lines += _callables({name: one for name, one in named.items() if name not in classes})
    for name, kind in classes.items():
        if name not in errors:
            lines += ["", f"## {name}", "", _told(kind), "", *_members(kind)]
    lines += ["", "## Errors", ""]
    for name, kind in errors.items():
        lines.append(f"- `{name}({kind.__base__.__name__})`: {_told(kind)}".rstrip(": "))
    return "\n".join(lines) + "\n"


def _callables(named):
    for name, function in named.items():
        if not (name.endswith("_async") and name.removesuffix("_async") in named):
            also = " (*async too*)" if f"{name}_async" in named else ""
            yield f"- `{name}{_signature(function)}`{also}: {_told(function)}".rstrip(": ")


def _members(kind):
    public = {name: one for name, one in vars(kind).items() if not name.startswith("_")}
    fields = _FIELD.findall(inspect.getsource(kind))
    if not fields:
        yield from _callables({kind.__name__: kind.__init__})
    yield from _callables({name: one for name, one in public.items() if inspect.isfunction(one)})
    told = {name: " ".join(comment.replace("#", "").split()) for comment, name in fields}
    told |= {name: _told(one) for name, one in public.items() if isinstance(one, property)}
    yield from (f"- `{name}`: {text}" for name, text in told.items() if text)
    if bare := [f"`{name}`" for name, text in told.items() if not text]:
        yield f"- Also {', '.join(bare)}."


def _signature(function):
    signature = inspect.signature(function)
    bare = [
        one.replace(annotation=one.empty)
        for one in signature.parameters.values()
        if one.name != "self"
    ]
    result = signature.return_annotation
    gives = f" -> {result.__name__}" if inspect.isclass(result) else ""
    return f"{inspect.Signature(bare)}{gives}"


def _told(thing):
    return " ".join((thing.__doc__ or "").split())
