"""Works out a function's result type, which Millrace needs before any row is read.

It follows every branch of the code with a sample of each type. Only Python's own pure functions are
really called, so the user's code has no effect and cannot fail here.
"""

import ast
import builtins
import importlib
import operator
import random
import sys
import time
import typing
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from millrace_samples import (
    SAMPLES,
    UNKNOWN,
    either,
    item_of,
    sample_of,
    sample_of_annotation,
    shape_of,
    typical,
)
from millrace_values import Row, Shape

Names = dict[str, Any]

TEXT, NUMBER, REAL, MOMENT = (SAMPLES[name] for name in ("STRING", "INT64", "FLOAT64", "TIMESTAMP"))
PURE_MODULES = {"math", "datetime", "_datetime", "decimal", "base64", "_hashlib", "statistics"}
PURE_BUILTINS = {
    *(abs, dict, divmod, enumerate, frozenset, list, pow, range, reversed, round),
    *(iter, set, sum, tuple, type, zip, Row),
}
PURE_TYPES = (*map(type, SAMPLES.values()), list, tuple, dict, Row)
# By name: functions and methods that would fail on a sample, or that must not be called.
RESULTS: dict[str, Any] = {
    **dict.fromkeys(("int", "len", "ord", "hash", "randint", "index", "count", "find"), NUMBER),
    **dict.fromkeys(("float", "random", "uniform", "total_seconds", "timestamp"), REAL),
    **dict.fromkeys(("acos", "asin", "atanh", "median", "stdev", "variance"), REAL),
    **dict.fromkeys(("bool", "any", "all", "isinstance", "startswith", "endswith"), True),
    **dict.fromkeys(("str", "repr", "chr", "hex", "bin", "oct", "format", "join", "dumps"), TEXT),
    **dict.fromkeys(("sub", "group", "lower", "upper", "strip", "strftime", "hexdigest"), TEXT),
    **dict.fromkeys(("split", "findall", "groups", "splitlines"), (TEXT,)),
    "strptime": MOMENT,
    "decode": TEXT,
}
OPERATORS = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.Pow: operator.pow},
}
MOST_DEPTH = 12


class Closure(typing.NamedTuple):
    node: ast.Lambda | ast.FunctionDef
    names: Names


def is_pure(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, PURE_TYPES):
        return True
    modules = (getattr(each, "__module__", None) for each in (function, owner))
    return function in PURE_BUILTINS or not PURE_MODULES.isdisjoint(modules)


def copied(names: Names) -> Names:
    """Following `seen.append(x)` must not change the real `seen`."""

    def copy(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: copy(member) for key, member in value.items()}
        if isinstance(value, Iterator):
            return UNKNOWN
        return list(map(copy, value)) if isinstance(value, list) else value

    return {name: copy(value) for name, value in names.items() if name != "__builtins__"}


def operate(node: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(node, ast.Mod) and isinstance(left, str):
        return TEXT
    if UNKNOWN in (left, right):
        known = right if left is UNKNOWN else left
        return REAL if isinstance(node, ast.Div) else known if isinstance(known, str) else UNKNOWN
    if isinstance(node, ast.Pow) and isinstance(right, int) and right < 0:
        return REAL
    apply: Any = OPERATORS[type(node)]
    return typical(apply(typical(left), typical(right)))


def subscript(value: Any, key: Any) -> Any:
    if isinstance(value, dict):
        return value[key] if key in value and key != TEXT else either(value.values())
    if isinstance(value, tuple | Row) and isinstance(key, int):
        return value[key]
    return item_of(value)


class Follower:
    def __init__(self, tree: ast.Module) -> None:
        functions = (n for n in ast.walk(tree) if isinstance(n, ast.Lambda | ast.FunctionDef))
        self.functions = list(functions)
        self.depth = 0

    def value(self, node: ast.expr | None, names: Names) -> Any:
        try:
            return None if node is None else self.value_or_error(node, names)
        except Exception:
            return UNKNOWN

    def value_or_error(self, node: ast.expr, names: Names) -> Any:
        def of(part: ast.expr) -> Any:
            return self.value(part, names)

        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return names[name] if name in names else getattr(builtins, name)
            case ast.Attribute(owner, name):
                return getattr(of(owner), name)
            case ast.Subscript(whole, ast.Slice()):
                return of(whole)
            case ast.Subscript(whole, key):
                return subscript(of(whole), of(key))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return True
            case ast.UnaryOp(sign, operand):
                return -of(operand) if isinstance(sign, ast.USub) else +of(operand)
            case ast.BinOp(left, sign, right):
                return operate(sign, of(left), of(right))
            case ast.BoolOp(_, choices):
                return either(map(of, choices))
            case ast.IfExp(test, one, other):
                of(test)
                return either((of(one), of(other)))
            case ast.NamedExpr(target, value):
                self.assign(target, of(value), names)
                return of(target)
            case ast.JoinedStr():
                return TEXT
            case ast.List(items) | ast.Set(items):
                return list(map(of, items))
            case ast.Tuple(items):
                return tuple(map(of, items))
            case ast.Dict(keys, values):
                return {self.value(key, names): of(v) for key, v in zip(keys, values, strict=True)}
            case (
                ast.ListComp(item, loops) | ast.SetComp(item, loops) | ast.GeneratorExp(item, loops)
            ):
                return [self.value(item, self.inside(loops, names))]
            case ast.DictComp(_, item, loops):
                return {TEXT: self.value(item, self.inside(loops, names))}
            case ast.Lambda():
                return Closure(node, names)
            case ast.Call(function, arguments, keywords):
                named = {each.arg or "": of(each.value) for each in keywords}
                name = getattr(function, "attr", getattr(function, "id", ""))
                return self.call(of(function), name, list(map(of, arguments)), named)
        return UNKNOWN

    def inside(self, loops: list[ast.comprehension], names: Names) -> Names:
        inner = dict(names)
        for loop in loops:
            self.assign(loop.target, item_of(self.value(loop.iter, inner)), inner)
        return inner

    def call(self, function: Any, name: str, arguments: list[Any], named: Names) -> Any:
        if isinstance(function, Closure):
            return self.enter(function, arguments, named)
        if isinstance(function, FunctionType):
            declared = sample_of_annotation(typing.get_type_hints(function).get("return"))
            if declared is not UNKNOWN:
                return declared
            if node := self.source_of(function):
                return self.enter(Closure(node, copied(function.__globals__)), arguments, named)
        if isinstance(getattr(function, "__self__", None), dict) and name == "get":
            return either([subscript(function.__self__, arguments[0]), *arguments[1:]])
        if function is map:
            inner = getattr(arguments[0], "__name__", "")
            return [self.call(arguments[0], inner, list(map(item_of, arguments[1:])), {})]
        if function is filter:
            return [item_of(arguments[1])]
        if function in (next, random.choice):
            return item_of(arguments[0])
        if function is time.time:
            return REAL
        if function in (min, max):
            return either(arguments) if len(arguments) > 1 else item_of(arguments[0])
        if name == "fromisoformat":
            return sample_of_annotation(function.__self__)
        if name in RESULTS and not isinstance(getattr(function, "__self__", None), bytes):
            return [TEXT] if isinstance(RESULTS[name], tuple) else RESULTS[name]
        if function is sorted:
            return [item_of(arguments[0])]
        return typical(function(*arguments, **named)) if is_pure(function) else UNKNOWN

    def source_of(self, function: FunctionType) -> ast.Lambda | ast.FunctionDef | None:
        code = function.__code__
        for node in self.functions if code.co_filename == "<pipeline>" else ():
            if (getattr(node, "name", "<lambda>"), node.lineno) == (
                code.co_name,
                code.co_firstlineno,
            ):
                return node
        return None

    def enter(self, function: Closure, arguments: list[Any], named: Names) -> Any:
        if self.depth == MOST_DEPTH:
            return None
        node, names = function.node, dict(function.names)
        parameters = [each.arg for each in node.args.args]
        defaults = [self.value(each, names) for each in node.args.defaults]
        names.update(zip(reversed(parameters), reversed(defaults), strict=False))
        names.update(zip(parameters, arguments, strict=False), **named)
        self.depth += 1
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, names)
            results: list[Any] = []
            self.follow(node.body, names, results)
            return either(results)
        finally:
            self.depth -= 1

    def assign(self, target: ast.expr, value: Any, names: Names) -> None:
        match target:
            case ast.Name(name):
                names[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                fits = isinstance(value, tuple) and len(value) == len(parts)
                for place, part in enumerate(parts):
                    self.assign(part, value[place] if fits else item_of(value), names)
            case ast.Subscript(whole, key) if isinstance(members := self.value(whole, names), dict):
                members[key.value if isinstance(key, ast.Constant) else TEXT] = value

    def follow(self, statements: list[Any], names: Names, results: list[Any]) -> None:
        """Adds to `results` whatever the statements may return."""
        for statement in statements:
            match statement:
                case ast.Return(value):
                    results.append(self.value(value, names))
                case ast.Expr(ast.Yield(value)):
                    results.append([self.value(value, names)])
                case ast.Expr(value) | ast.If(value) | ast.While(value):
                    self.value(value, names)
                case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value):
                    self.assign(target, self.value(value, names), names)
                case ast.AugAssign(target, sign, value):
                    self.assign(target, self.value(ast.BinOp(target, sign, value), names), names)
                case ast.For(target, items):
                    self.assign(target, item_of(self.value(items, names)), names)
                case ast.FunctionDef(name):
                    names[name] = Closure(statement, names)
                    continue
                case ast.Import() | ast.ImportFrom():
                    names.update(imported(statement))
            self.branch(statement, names, results)

    def branch(self, statement: ast.AST, names: Names, results: list[Any]) -> None:
        """Afterwards a name may have the value that any of the statement's blocks gave it."""
        for block in ("body", "handlers", "cases", "orelse", "finalbody"):
            inner = dict(names)
            self.follow(getattr(statement, block, []), inner, results)
            for name, value in inner.items():
                if value is not names.get(name):
                    names[name] = either((value, names.get(name)))


def imported(statement: ast.Import | ast.ImportFrom) -> Names:
    def standard(name: str) -> ModuleType | None:
        return importlib.import_module(name) if name in sys.stdlib_module_names else None

    if isinstance(statement, ast.Import):
        return {each.asname or each.name: standard(each.name) for each in statement.names}
    module = standard(statement.module or "")
    return {
        each.asname or each.name: getattr(module, each.name, UNKNOWN) for each in statement.names
    }


def result_shape(function: Any, tree: ast.Module, fields: Shape) -> tuple[Shape, bool]:
    """The shape of what `function` gives for a row, and whether some of it is only assumed."""
    name = getattr(function, "__name__", "")
    try:
        return shape_of(Follower(tree).call(function, name, [sample_of(fields)], {}))
    except Exception:
        return shape_of(UNKNOWN)
