"""Renders a pipeline with Jinja2, as Beam does, except that a variable's value stays text.

Text that may have come from a variable is not written into the YAML. A plain `{{ name }}` is, and
Millrace fills that in after parsing. Only Written text goes in as it is: the template's own
strings, what is made of them alone, and what macros and `| safe` give.
"""

import datetime
import functools
import json
import os
import re
import resource
import signal
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from millrace_values import Refusal
from millrace_written import Joined, Written, as_written, joined, made_from

try:
    import jinja2
    import jinja2.compiler
    import jinja2.sandbox
except ModuleNotFoundError:
    raise Refusal(
        "this file is a Jinja template, and Python lacks Jinja2. Run `pip install jinja2`, or set "
        "MILLRACE_PYTHON to a Python that has it."
    ) from None

# As for a pipeline file.
MOST_CHARACTERS = 1 << 20
MOST_SECONDS = 5
MOST_MEMORY = 512 << 20
# No filter changes these characters, which are for private use.
BLANK = re.compile("\ue000([0-9]+)\ue001")
PUNCTUATION = re.compile(r"[^\w .\-\x80-\U0010ffff]")
FILTERS_OF_LAYOUT = {"indent", "trim", "string", "default", "d"}
LEADING_COMMENTS = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)+")


class Generator(jinja2.compiler.CodeGenerator):
    def visit_Const(self, node: jinja2.nodes.Const, frame: jinja2.compiler.Frame) -> None:
        if isinstance(node.value, str):
            self.write(f"environment.written({node.value!r})")
        else:
            super().visit_Const(node, frame)

    def visit_Concat(self, node: jinja2.nodes.Concat, frame: jinja2.compiler.Frame) -> None:
        self.write("environment.joined(")
        for part in node.nodes:
            self.visit(part, frame)
            self.write(", ")
        self.write(")")

    def visit_Template(self, node: jinja2.nodes.Template, frame: Any = None) -> None:
        # Unlike an expression's, the result of `{% filter %}` does not pass through `finalize`.
        for block in list(node.find_all(jinja2.nodes.FilterBlock)):
            block.filter = jinja2.nodes.Filter(
                block.filter, "spelled", [], [], None, None, lineno=block.lineno
            )
        super().visit_Template(node, frame)


def keeping_written(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    # Jinja passes some filters its own context first.
    first = int(hasattr(apply, "jinja_pass_arg"))

    @functools.wraps(apply)
    def wrapped(*arguments: Any, **named: Any) -> Any:
        subject = arguments[first]
        if isinstance(subject, Written) and BLANK.search(subject) and name not in FILTERS_OF_LAYOUT:
            raise jinja2.TemplateError(
                f"`{name}` cannot reach a variable in what a macro or a block gives. Apply it to "
                "the variable itself."
            )
        return made_from([*arguments[first:], *named.values()], apply(*arguments, **named))

    return wrapped


def quoted_key(key: Any) -> str:
    """It cannot end its quotes, be they YAML's, SQL's or Python's."""
    return '"' + PUNCTUATION.sub(lambda mark: f"\\u{ord(mark[0]):04x}", str(key)) + '"'


def without_leading_comments(source: str) -> str:
    """As in Beam, a licence at the top is not rendered. Its lines stay, to keep the numbers."""
    return LEADING_COMMENTS.sub(lambda lines: "\n" * lines[0].count("\n"), source)


class Loader(jinja2.BaseLoader):
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        for path in (template, os.path.join(self.folder, template)):
            if os.path.isfile(path):
                with open(path, encoding="utf-8-sig") as file:
                    return without_leading_comments(file.read()), path, None
        raise jinja2.TemplateNotFound(template, f"there is no file `{template}`")


class Renderer(jinja2.sandbox.SandboxedEnvironment):
    code_generator_class = Generator
    intercepted_binops = frozenset("+*%")
    written = staticmethod(as_written)
    joined = staticmethod(joined)

    def __init__(self, folder: str) -> None:
        super().__init__(
            loader=Loader(folder),
            undefined=jinja2.StrictUndefined,
            optimized=False,
            finalize=jinja2.pass_context(lambda _, value: self.spell(value)),
        )
        self.filters = {
            name: keeping_written(name, each) for name, each in self.filters.items()
        } | {
            "safe": lambda value: as_written(str(value)),
            "spelled": self.spell,
            "tojson": self.to_json,
        }
        self.globals["datetime"] = datetime
        self.texts: dict[str, str] = {}
        self.size_of_texts = 0
        used: set[str] = set()
        self.used = used

        class Context(jinja2.runtime.Context):
            def resolve_or_missing(self, key: str) -> Any:
                used.add(key)
                return super().resolve_or_missing(key)

        self.context_class = Context

    def concat(self, parts: Iterable[str]) -> Any:
        """Gathers the output of a macro or a block, in which each value is already spelled."""
        return as_written("".join(parts))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "+" and isinstance(left, str) and isinstance(right, str):
            return joined(left, right)
        return made_from((left, right), super().call_binop(context, operator, left, right))

    def call(self, context: Any, function: Any, /, *arguments: Any, **named: Any) -> Any:
        result = super().call(context, function, *arguments, **named)
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if not isinstance(owner, Written):
            return result
        given = [named[name] for name in named.keys() - {"_loop_vars", "_block_vars"}]
        return made_from([*arguments, *given], result)

    def to_json(self, value: Any, indent: int | None = None) -> Any:
        """On one line whatever the `indent`, which suits any place in YAML."""
        return as_written(self.spell_inside(value, as_json=True))

    def spell(self, value: Any) -> str:
        if isinstance(value, Joined):
            return "".join(map(self.spell, value.parts))
        return str(value) if isinstance(value, Written) else self.spell_inside(value)

    def spell_inside(self, value: Any, as_json: bool = False) -> str:
        """As an item of a list."""
        inside = functools.partial(self.spell_inside, as_json=as_json)
        if isinstance(value, Mapping):
            return (
                "{" + ", ".join(f"{quoted_key(key)}: {inside(value[key])}" for key in value) + "}"
            )
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(inside, value))}]"
        if isinstance(value, Written | int | float | None):
            return json.dumps(value, ensure_ascii=False) if as_json else repr(value)
        # Text that a filter made of a macro's output has that macro's blanks in it.
        text = BLANK.sub(lambda inner: self.texts.get(inner[0], inner[0]), str(value))
        blank = f"\ue000{len(self.texts)}\ue001"
        self.texts[blank] = text
        self.size_of_texts += len(text)
        return f'"{blank}"' if as_json else blank


def explain(error: Exception, path: str, mend: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = [(each.filename, each.lineno) for each in frames if "template" in each.name]
    places = [place for place in places if not place[0].endswith(".py")]
    file, line = places[-1] if places else (path, 1)
    if isinstance(error, jinja2.TemplateSyntaxError):
        file, line = error.filename or path, error.lineno
    why = error.message if isinstance(error, jinja2.TemplateError) else repr(error)
    if isinstance(error, MemoryError):
        why = f"rendering this takes over {MOST_MEMORY >> 20} MiB of memory, the limit."
    if missing := re.fullmatch(r"'(\w+)' is undefined", why or ""):
        why = f"no value was given for `{missing[1]}`. {mend.format(missing[1])}"
    return f"{path if file == '<template>' else file}:{line}: {why}"


@contextmanager
def within_limits() -> Iterator[None]:
    """A few words of Jinja can loop for ever or fill the memory, and write nothing."""

    def stop(*_: object) -> None:
        raise jinja2.TemplateError(f"rendering this takes over {MOST_SECONDS} s, the limit.")

    with open("/proc/self/statm") as sizes:
        most = int(sizes.read().split()[0]) * resource.getpagesize() + MOST_MEMORY
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or most < soft:
        resource.setrlimit(resource.RLIMIT_AS, (most, hard))
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def render(
    source: str, path: str, folder: str, given: str, written: str, mend: str
) -> dict[str, Any]:
    """`given` and `written` are variables, as JSON. Only the text in `given` must stay text."""
    renderer = Renderer(folder)
    variables = json.loads(given) | as_written(json.loads(written))
    parts, size = [], 0
    try:
        with within_limits():
            for part in renderer.from_string(without_leading_comments(source)).generate(variables):
                parts.append(part)
                if (size := size + len(part)) + renderer.size_of_texts > MOST_CHARACTERS:
                    raise jinja2.TemplateError("rendered, this is larger than 1 MiB, the limit.")
    except Exception as error:
        raise Refusal(explain(error, path, mend)) from None
    return {
        "text": BLANK.sub(r"{{value_\1}}", "".join(parts)) + "\n",
        "values": {f"value_{place}": text for place, text in enumerate(renderer.texts.values())},
        "unused": sorted(variables.keys() - renderer.used),
    }
