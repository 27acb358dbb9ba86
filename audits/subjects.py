"""What `--model` names: a model, or a `Judge` or a function in its place."""

from voirdire.audits.judging.agent import Judge
from voirdire.audits.settings import Settings
from voirdire.errors import InputError
from voirdire.judge import functions
from voirdire.judge.connect import identify
from voirdire.judge.types import Model, Target

_CALLED = ("python/", "judge/")


def target_of(settings: Settings) -> Target:
    if settings.model and settings.model.startswith(_CALLED):
        return Target(settings.model, "function")
    return identify(settings.model, settings.base_url, settings.by_file)


def stand_in(settings: Settings) -> Model | None:
    if not (settings.model and settings.model.startswith(_CALLED)):
        return None
    kind, _, name = settings.model.partition("/")
    if kind == "judge" and not settings.function:
        function = Judge(settings=settings.model_copy(update={"model": name}))
    else:
        function = settings.function or functions.load(name)
    if not callable(function):
        raise InputError(f"`{name}` is no function.")
    return functions.FunctionModel(function.rule_async if isinstance(function, Judge) else function)
