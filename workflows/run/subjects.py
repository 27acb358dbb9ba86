"""What `--model` names: a model, a Python function, or a whole judge that calls models."""

import sys
from dataclasses import dataclass, field, replace

from voirdire.client import functions
from voirdire.client.callees import Callees
from voirdire.client.connect import target_of
from voirdire.client.consent import Tally
from voirdire.client.prices import Price, find_price
from voirdire.client.settings import Endpoint
from voirdire.errors import InputError
from voirdire.judge.judge import Judge
from voirdire.judge.settings import JudgeSettings
from voirdire.types import Callee, Model, Target
from voirdire.workflows.run.manifest import Helper
from voirdire.workflows.run.seated import JudgeTally
from voirdire.workflows.run.settings import RunSettings


@dataclass(frozen=True)
class Subject:
    # As reports name it.
    named: Target
    # What the calls go to. For a judge that is its model, so caps and consent cover every call.
    called: Target
    price: Price | None
    helpers: dict[Callee, Endpoint] = field(default_factory=dict)
    judge: Judge | None = None
    function: Model | None = None

    def callees(self, settings: RunSettings, helpers: dict[Callee, Endpoint]) -> Callees:
        priced = settings.model_copy(update={"price": self.price})
        return Callees.of(priced, self.called, helpers, self.function)

    def tally(self, *, usual: bool = False) -> Tally:
        """An empty one, for the most that requests to it may cost, or else the usual."""
        return JudgeTally(self.judge, usual=usual) if self.judge else Tally()

    def described(
        self, settings: RunSettings, helpers: dict[Callee, Endpoint]
    ) -> dict[Callee, Helper]:
        callees = self.callees(settings, helpers)
        return {k: Helper(model=callees.targets[k], price=callees.prices[k]) for k in helpers}


def import_name(function: object) -> str | None:
    """What `--model` takes for it. None for a lambda, a closure or a script's own function."""
    module, name = (getattr(function, key, "") for key in ("__module__", "__qualname__"))
    found = getattr(sys.modules.get(module), name, None)
    if module != "__main__" and callable(found) and found is function:
        return f"python/{module}:{name}"
    return None


def subject_of(settings: RunSettings) -> Subject:
    kind, _, name = (settings.model or "").partition("/")
    if kind not in ("python", "judge"):
        target = target_of(settings, settings.by_file)
        return Subject(target, target, settings.price or find_price(target))
    if kind == "python":
        function = settings.function or functions.load(name)
        target = Target(f"python/{name}", "function")
        if isinstance(function, Judge) or not callable(function):
            raise InputError(f"`{name}` is no plain function. For a judge, write `judge/NAME`.")
        return Subject(target, target, None, function=functions.FunctionModel(function))
    judge = settings.function or Judge(
        settings=settings.model_copy(update={"model": name}).part(JudgeSettings)
    )
    named = replace(judge.target, name=judge.__name__, route="function")
    named = replace(named, engine=named.engine | {"judge": judge.fingerprint})
    price = settings.price or judge.settings.price or find_price(judge.target)
    return Subject(named, judge.target, price, judge.settings.panel_models, judge)
