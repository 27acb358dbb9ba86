"""A calculator for a judge. It walks an expression's syntax tree, and runs no code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

_LONGEST = 500
_MOST_BITS = 4000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": lambda value, digits=0: round(value, max(-99, min(int(digits), 99))),
    **{n: getattr(math, n) for n in ("sqrt", "log", "log10", "exp", "sin", "cos", "floor", "ceil")},
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})


def calculator(expression: str) -> str:
    """Work out an arithmetic expression, such as (17 * 23 + 4) / 2 or sqrt(2) ** 3."""
    if len(expression) > _LONGEST:
        raise ValueError(f"the expression is over {_LONGEST} characters long")
    text = expression.translate(_SIGNS).strip()
    if not re.search(r"[a-z]\w*\(", text):  # In a call, a comma parts the arguments.
        text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    if re.search(r"\d%(?! ?[\d(])", text):
        raise ValueError("% is the remainder; write 15% as 0.15")
    value = _value(ast.parse(text, mode="eval").body)
    if value.denominator == 1:
        return str(value)
    return f"{Decimal(value.numerator) / Decimal(value.denominator):.15g}"


def _value(node: ast.expr) -> Fraction:
    """Exact, so that 0.1 + 0.2 is 0.3."""
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            found = number
        case ast.Name(id="pi" | "e" as name):
            found = getattr(math, name)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            found = _OPERATORS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            one, other = _value(left), _value(right)
            if isinstance(op, ast.Pow) and _bits(one) * abs(other) > 2 * _MOST_BITS:
                raise ValueError("the result is too large")
            found = _OPERATORS[type(op)](one, other)
        case ast.Call(ast.Name(id=name), arguments, []) if name in _FUNCTIONS:
            found = _FUNCTIONS[name](*map(_value, arguments))
        case _:
            raise ValueError(
                f"only numbers, + - * / // % ** and {', '.join(_FUNCTIONS)} are allowed"
            )
    value = Fraction(repr(found)) if isinstance(found, float) else Fraction(found)
    if _bits(value) > _MOST_BITS:
        raise ValueError("the result is too large")
    return value


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
