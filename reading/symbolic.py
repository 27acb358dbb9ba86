"""The process behind `expressions.equivalent`: a JSON pair a line in, true, false or null out."""

import cmath
import faulthandler
import json
import sys
from functools import lru_cache
from typing import Any

# Values for the variables, at which unequal formulas are all but sure to differ.
_POINTS = (0.7310586, 1.6180339, 2.4142136)


@lru_cache(maxsize=10_000)
def _parsed(latex: str) -> Any:
    from math_verify import parse

    found = parse(f"${latex}$", parsing_timeout=None, fallback_mode="no_fallback")
    return found[0] if found else None


@lru_cache(maxsize=10_000)
def _values(formula: Any) -> list[complex] | None:
    names = sorted(formula.free_symbols, key=str)
    try:
        values = [
            complex(formula.evalf(20, subs={n: point + i / 7 for i, n in enumerate(names)}))
            for point in (_POINTS if names else _POINTS[:1])
        ]
    except (TypeError, ValueError, OverflowError):
        return None
    # Any tolerance of infinity is infinite.
    return values if all(map(cmath.isfinite, values)) else None


def _close(first: complex, second: complex, tolerance: float) -> bool:
    return abs(first - second) <= tolerance * max(abs(first), abs(second)) + 1e-100


def _equal(known: Any, other: Any) -> bool | None:
    from math_verify import verify
    from sympy import Eq, Expr, Float, MatrixBase, Symbol

    if known is None or other is None:
        return None
    equations = [side for side in (known, other) if isinstance(side, Eq)]
    if len(equations) == 1:
        # "x = 3" states 3, but "x + y = 3" does not.
        [equation] = equations
        if not isinstance(equation.lhs, Symbol) and equation.lhs.free_symbols:
            return False
        return _equal(*(side.rhs if side is equation else side for side in (known, other)))
    sides = [part for one in equations for part in one.args] or [known, other]
    if all(isinstance(side, Expr) and not isinstance(side, MatrixBase) for side in sides):
        formulas = [one.lhs - one.rhs for one in equations] or sides
        first, second = map(_values, formulas)
        if first and second and formulas[0].free_symbols == formulas[1].free_symbols:
            # Numbers decide at once where simplifying may never end. An equation may be scaled.
            scale = first[0] / second[0] if equations and second[0] else 1
            tolerance = 1e-5 if known.has(Float) or other.has(Float) else 1e-13
            pairs = zip(first, second, strict=True)
            if not all(_close(a, scale * b, tolerance) for a, b in pairs):
                return False
            if not equations and abs(first[0]) < 1e12:
                return True
    return bool(verify(known, other, timeout_seconds=None, float_rounding=12))


def main(seconds: float) -> None:
    _equal(_parsed("\\sqrt{4}+x"), _parsed("x+2"))  # Loading is not part of the time limit.
    for line in sys.stdin:
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            verdict = _equal(*map(_parsed, json.loads(line)))
        except Exception:  # SymPy raises errors of many kinds on what is not mathematics.
            verdict = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(verdict), flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
