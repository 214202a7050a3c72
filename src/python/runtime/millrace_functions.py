"""Compiles a pipeline's expressions and callables, and calls them on batches of rows."""

import ast
import builtins
import difflib
import functools
import json
import pkgutil
import re
import symtable
import textwrap
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from millrace_values import Convert, Misfit, Refusal, Row, Shape, as_time, reader_of, writer_of

USES: dict[str, tuple[Shape, Convert]] = {
    "condition": ("BOOL", bool),
    "time": ("TIMESTAMP", as_time),
}
CONSTANT = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|True|False")
BLANK = re.compile(r"millrace_value_(\d+)_")


class Filler(ast.NodeTransformer):
    """Puts variables' values into code that is already parsed, so that they stay text."""

    def __init__(self, values: list[str]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if blank := BLANK.fullmatch(node.id):
            return ast.copy_location(ast.Constant(self.values[int(blank[1])]), node)
        if BLANK.search(node.id):
            raise Refusal("a variable is text, so it cannot be part of a Python name.")
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        def fill(text: str) -> str:
            return BLANK.sub(lambda blank: self.values[int(blank[1])], text)

        if isinstance(node.value, str):
            node.value = fill(node.value)
        elif isinstance(node.value, bytes):
            node.value = fill(node.value.decode(errors="surrogateescape")).encode(
                errors="surrogateescape"
            )
        return node


def parse(pieces: list[str], is_expression: bool) -> ast.Module:
    source = "".join(
        piece if place % 2 == 0 or CONSTANT.fullmatch(piece) else f"millrace_value_{place}_"
        for place, piece in enumerate(pieces)
    )
    tree = ast.parse(f"({source}\n)" if is_expression else textwrap.dedent(source))
    Filler(pieces).visit(tree)
    return tree


def run(node: ast.expr, scope: dict[str, Any]) -> Any:
    return eval(
        compile(ast.fix_missing_locations(ast.Expression(node)), "<pipeline>", "eval"), scope
    )


def free_names(expression: ast.expr) -> set[str]:
    tables = [symtable.symtable(f"lambda: ({ast.unparse(expression)})", "<pipeline>", "eval")]
    for table in tables:
        tables.extend(table.get_children())
    return {each.get_name() for table in tables for each in table.get_symbols() if each.is_global()}


class UserFunction:
    """`call` takes a Row, of which it needs the fields in `reads`."""

    def __init__(
        self, pieces: list[str], is_expression: bool, name: str, fields: dict[str, Shape]
    ) -> None:
        self.scope: dict[str, Any] = {"__name__": "pipeline", "beam": SimpleNamespace(Row=Row)}
        self.reads = list(fields)
        self.call: Callable[[Row], Any]
        try:
            self.tree = parse(pieces, is_expression)
            self.call = self.of_expression() if is_expression else self.of_callable(name)
        except Refusal:
            raise
        except SyntaxError as error:
            raise Refusal(f"this is not valid Python: {error.msg}.") from None
        except ModuleNotFoundError as error:
            raise Refusal(
                f"Python has no module `{error.name}`. Install it, or set MILLRACE_PYTHON to a "
                "Python that has it."
            ) from None
        except (Exception, SystemExit) as error:
            raise Refusal(f"this Python fails as it loads: {error!r}") from None
        if not callable(self.call):
            raise Refusal("this gives no function. A `callable` ends with a `def` or a `lambda`.")

    def of_expression(self) -> Any:
        statement = self.tree.body[0]
        if len(self.tree.body) > 1 or not isinstance(statement, ast.Expr):
            raise Refusal("this is more than one expression. Use a `callable`.")
        names = free_names(statement.value)
        for name in sorted(names - {*self.reads, *self.scope, *vars(builtins)}):
            close = difflib.get_close_matches(name, self.reads, 1)
            mend = (
                f"Did you mean `{close[0]}`?" if close else "To import a module, use a `callable`."
            )
            raise Refusal(f"there is no field `{name}`. {mend}")
        self.reads = [name for name in self.reads if name in names]
        fields = ", ".join(f"row.{name}" for name in self.reads)
        caller: Any = ast.parse(f"lambda row: (lambda {', '.join(self.reads)}: 0)({fields})").body[
            0
        ]
        caller.value.body.func.body = statement.value
        self.tree.body = [caller]
        return run(caller.value, self.scope)

    def of_callable(self, name: str) -> Any:
        if not self.tree.body:
            return None
        *before, last = self.tree.body
        if not before and re.fullmatch(r"\w+(\.\w+)*", dotted := ast.unparse(last)):
            is_builtin = dotted.split(".")[0] in vars(builtins)
            return pkgutil.resolve_name(f"builtins.{dotted}" if is_builtin else dotted)
        if isinstance(last, ast.Expr) and not name:
            exec(compile(ast.Module(before, []), "<pipeline>", "exec"), self.scope)
            return run(last.value, self.scope)
        exec(compile(self.tree, "<pipeline>", "exec"), self.scope)
        if name and name not in self.scope:
            raise Refusal(f"the file has no function `{name}`.")
        return self.scope.get(name or getattr(last, "name", ""))


@functools.cache
def loaded(source: str) -> UserFunction:
    return UserFunction(**json.loads(source))


def plan(use: str, declared: Shape, **source: Any) -> dict[str, Any]:
    from millrace_inference import result_shape

    text = json.dumps(source)
    function = loaded(text)
    shape, assumed = USES[use][0] if use in USES else declared, False
    if shape is None:
        shape, assumed = result_shape(function.call, function.tree, source["fields"])
    recipe = json.dumps([text, use, shape, declared is not None])
    return {"shape": shape, "assumed": assumed, "reads": function.reads, "recipe": recipe}


@functools.cache
def prepared(recipe: str) -> Convert:
    """From a row to the function's result as a JSON value."""
    source, use, shape, is_declared = json.loads(recipe)
    call, write = loaded(source).call, writer_of(shape)
    if use in USES:
        convert = USES[use][1]
        return lambda row: write(convert(call(row)))

    def checked(row: Row) -> Any:
        try:
            return write(call(row))
        except Misfit as misfit:
            if is_declared:
                raise
            raise Misfit(f"{misfit}. Give its type with `output_type`") from None

    return checked


def evaluate(recipes: list[str], shape: Shape, rows: list[Any]) -> list[dict[str, Any]]:
    """For each row, the functions' results by their places, or else which `failed` and `why`."""
    functions = [(str(place), prepared(recipe)) for place, recipe in enumerate(recipes)]
    read = reader_of(shape)
    assert read is not None
    answers = []
    for members in rows:
        answer: dict[str, Any] = {}
        try:
            row = read(members)
            for place, function in functions:
                answer[place] = function(row)
        except Exception as error:
            why = str(error) if isinstance(error, Misfit) else repr(error)
            answer = {"failed": len(answer), "why": why.encode(errors="replace").decode()}
        answers.append(answer)
    return answers
