"""The formula language of RDS parameter groups, which Python's own parser can read."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence

from connguard.model import limits

_LONGEST = 1024
_FUNCTIONS: Mapping[str, Callable[[Sequence[float]], float]] = {"least": min, "greatest": max, "sum": sum}


class FormulaError(Exception):
    """Completes "the formula ..."."""


def evaluate(formula: str, variables: Mapping[str, int], log: Callable[[float], float] = math.log2) -> int:
    def value_of(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
                return number
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value_of(operand)
            case ast.Name(id=name) if name in variables:
                return variables[name]
            case ast.Name():
                raise FormulaError("uses a variable whose value is not known")
            case ast.Set(elts=[inner]):
                return math.trunc(value_of(inner))
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                return value_of(left) * value_of(right)
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return value_of(left) / value_of(right)
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name.lower() == "log":
                return log(value_of(argument))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name.lower() in _FUNCTIONS:
                return _FUNCTIONS[name.lower()]([value_of(argument) for argument in arguments])
        raise FormulaError("is not one that RDS accepts")

    if len(formula) > _LONGEST:
        raise FormulaError(f"is past the limit of {_LONGEST:,} characters")
    try:
        result = math.trunc(value_of(ast.parse(" ".join(formula.split()), mode="eval").body))
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        raise FormulaError("is not one that RDS accepts") from None
    if abs(result) > limits.LARGEST_NUMBER:
        raise FormulaError(f"is past the limit of {limits.LARGEST_NUMBER:,}")
    return result
