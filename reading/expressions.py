"""Mathematical answers that differ only in form: `\\sqrt{8}` and `2*sqrt(2)`.

SymPy may never finish, and nothing interrupts it off the main thread, so it works in a process of
its own, which ends itself at the time limit.
"""

import ast
import atexit
import json
import operator
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from voirdire.reading.patterns import regex

SECONDS = 3.0
_LONGEST = 300

_FUNCTION = "sqrt|sin|cos|tan|cot|sec|csc|arcsin|arccos|arctan|log|ln|exp"
_SIGN = regex(
    rf"\\[a-zA-Z{{]|[\^=√π±∞∪≤≥²³]|\b(?:{_FUNCTION}) ?\(|\d ?\*? ?pi\b|\bpi ?/|^[(\[].*,.*[)\]]$"
    r"|[\da-z)] ?[+*<>] ?[\da-z(]|\b\d*[a-z] ?[-/] ?\d|\d ?[-/] ?\d*[a-z]\b|^-?\d+[a-jln-z]$|\d!"
)
_NOT_PROSE = regex(rf"\\(?:begin|end|text)\{{[^}}]*\}}|\\[a-zA-Z]+|{_FUNCTION}")
_PROSE = regex(r"[A-Za-z]{4}|[A-Za-z]{2} [A-Za-z]{2}|[^\W\da-zA-Zα-ω_²³]")
_DRESS = regex(r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[,;! ()\[\]]|(?<!\\)\$|`")
_NAME = regex(r"^(?:[A-Za-z]\([a-z]\)|[A-Z]{2,3}|\([a-z](?:, ?[a-z])+\)) ?= ?(?=[^=]+$)")
_BETWEEN = regex(r"(.+?)(<|\\leq?) ?(?:[a-z]|\\[a-z]+?) ?(<|\\leq?) ?(.+)")
_NUMBER = regex(r"-?\d+(?:\.\d+)?")
# With no product that is only implied, as in "2(3+4)".
_PLAIN = regex(r"(?!.*[\d)]\()[-+*/().\d]+")
_VARIABLE = regex(r"[a-df-hj-z]")
_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SYMBOLS = {"π": r"\pi ", "∞": r"\infty ", "±": r"\pm ", "∪": r"\cup ", "≤": r"\le ", "≥": r"\ge "}
_SYMBOLS |= {"×": r"\times ", "·": r"\cdot ", "−": "-", "²": "^2", "³": "^3", "°": ""}


def is_expression(text: str) -> bool:
    text = _DRESS.sub("", text).strip(" .")
    return bool(_SIGN.search(text)) and not _PROSE.search(_NOT_PROSE.sub(" ", text))


def as_latex(text: str) -> str:
    """One notation, whether the text was LaTeX, Unicode or Python."""
    text = _DRESS.sub("", text).strip("* .").translate(str.maketrans(_SYMBOLS))
    text = re.sub(r"\\[dt]frac", r"\\frac", text).replace("**", "^")
    text = re.sub(r"\^\{?\\circ\}?", "", text)
    text = re.sub(r"√ ?(\d+(?:\.\d+)?|[a-z])", r"\\sqrt{\1}", text).replace("√", "sqrt")
    text = re.sub(rf"(?<![\\a-z])(?:math\.)?({_FUNCTION}|pi)(?![a-z])", r"\\\1", text)
    text = re.sub(r"\^(-?\d{2,}|-\d|-?\d+\.\d+)", r"^{\1}", text)
    for _ in range(3):
        text = re.sub(r"(\\sqrt|\^)\(((?:[^()]|\([^()]*\))*)\)", r"\1{\2}", text)
    # A space matters only where it ends a command.
    return re.sub(r"(\\[a-zA-Z]+ (?=[a-zA-Z]))|\s+", r"\1", text)


def without_name(text: str) -> str:
    """`f(x) = 2x`, `AB = 5` and `(x, y) = (1, 2)` state what follows the name."""
    return _NAME.sub("", text)


def _as_interval(latex: str) -> str | None:
    """`(3,4]` for `3<x\\le4`."""
    if not (chain := _BETWEEN.fullmatch(latex)):
        return None
    opens = "(" if chain[2] == "<" else "["
    closes = ")" if chain[3] == "<" else "]"
    return f"{opens}{chain[1]},{chain[4]}{closes}"


@lru_cache(maxsize=100_000)
def equivalent(known: str, other: str) -> bool | None:
    """Of two results of `as_latex`. None if that could not be settled in time."""
    if ("=" in known) != ("=" in other):
        known, other = without_name(known), without_name(other)
    if known == other or known == _as_interval(other) or other == _as_interval(known):
        return True
    if max(len(known), len(other)) > _LONGEST:
        return None
    # Loading SymPy takes seconds, and most replies that are no number need none of it.
    if _NUMBER.fullmatch(known) and _PLAIN.fullmatch(other):
        return _value(other) == Fraction(known)
    if _NUMBER.fullmatch(known) and _has_variable(other):
        return False
    return _SOLVER.compare(known, other)


def _has_variable(latex: str) -> bool:
    """But for the one that `x=3` gives a value."""
    return bool(_VARIABLE.search(latex)) and not re.search(r"\\|^\w+=|=\w$", latex)


def _value(arithmetic: str) -> Fraction | None:
    def of(node: ast.expr) -> Fraction:
        if isinstance(node, ast.BinOp):
            return _OPERATIONS[type(node.op)](of(node.left), of(node.right))
        if isinstance(node, ast.UnaryOp):
            return -of(node.operand) if isinstance(node.op, ast.USub) else of(node.operand)
        return Fraction(ast.unparse(node))

    try:
        return of(ast.parse(arithmetic, mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ZeroDivisionError):
        return None


class _Solver:
    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        # An answer that took too long once would do so against every other.
        self._endless: set[str] = set()

    def compare(self, known: str, other: str) -> bool | None:
        with self._lock:
            if self._endless & {known, other}:
                return None
            try:
                line = self._ask(json.dumps([known, other]))
            except BaseException:
                self.stop()
                raise
            if not line:
                self.stop()
                self._endless.add(other)
                return None
            verdict: bool | None = json.loads(line)
            return verdict

    def _ask(self, question: str) -> str:
        if self._process is None:
            script = Path(__file__).with_name("symbolic.py")
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(script), str(SECONDS)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
        assert self._process.stdin and self._process.stdout
        print(question, file=self._process.stdin, flush=True)
        return self._process.stdout.readline()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


_SOLVER = _Solver()
atexit.register(_SOLVER.stop)
if hasattr(os, "register_at_fork"):
    # A child must not read the answers meant for its parent.
    os.register_at_fork(after_in_child=_SOLVER._forget)
