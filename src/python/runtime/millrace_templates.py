"""Renders a pipeline with Jinja2, as Beam does, except that a variable's value stays text.

Text that may have come from a variable is not written into the YAML. A plain `{{ name }}` is, and
Millrace fills that in after parsing. Jinja's autoescaping tells the two apart: what macros and
`| safe` give is Markup.
"""

import datetime
import json
import os
import re
import traceback
from collections.abc import Mapping
from typing import Any

from millrace_values import Refusal

try:
    import jinja2
    import jinja2.compiler
    import jinja2.sandbox
    from markupsafe import Markup
except ModuleNotFoundError:
    raise Refusal(
        "this file is a Jinja template, and Python lacks Jinja2. Run `pip install jinja2`, or set "
        "MILLRACE_PYTHON to a Python that has it."
    ) from None

MOST_CHARACTERS = 16 << 20
# No filter changes these characters, which are for private use.
BLANK = re.compile("\ue000([0-9]+)\ue001")
LEADING_COMMENTS = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)+")


class Written(str):
    """Text from a template or a pipeline, which may therefore be YAML or code."""


def as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {Written(key): as_written(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(as_written, value))
    return Written(value) if isinstance(value, str) else value


class Generator(jinja2.compiler.CodeGenerator):
    def visit_Const(self, node: jinja2.nodes.Const, frame: jinja2.compiler.Frame) -> None:
        if isinstance(node.value, str):
            self.write(f"environment.written({node.value!r})")
        else:
            super().visit_Const(node, frame)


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
    written = Written

    def __init__(self, folder: str) -> None:
        super().__init__(
            loader=Loader(folder),
            undefined=jinja2.StrictUndefined,
            autoescape=True,
            optimized=False,
            finalize=jinja2.pass_context(lambda _, value: Markup(self.spell(value))),
        )
        self.globals["datetime"] = datetime
        self.texts: list[str] = []
        used: set[str] = set()
        self.used = used

        class Context(jinja2.runtime.Context):
            def resolve_or_missing(self, key: str) -> Any:
                used.add(key)
                return super().resolve_or_missing(key)

        self.context_class = Context

    def spell(self, value: Any, is_inside: bool = False) -> str:
        if isinstance(value, Mapping):
            members = (f"{json.dumps(str(key))}: {self.spell(value[key], True)}" for key in value)
            return f"{{{', '.join(members)}}}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(self.spell(item, True) for item in value)}]"
        if isinstance(value, Markup | Written | int | float | None):
            return repr(str(value)) if is_inside and isinstance(value, str) else str(value)
        self.texts.append(str(value))
        return f"\ue000{len(self.texts) - 1}\ue001"


def explain(error: Exception, path: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = [(each.filename, each.lineno) for each in frames if "template" in each.name]
    places = [place for place in places if not place[0].endswith(".py")]
    file, line = places[-1] if places else (path, 1)
    if isinstance(error, jinja2.TemplateSyntaxError):
        file, line = error.filename or path, error.lineno
    why = error.message if isinstance(error, jinja2.TemplateError) else repr(error)
    if missing := re.fullmatch(r"'(\w+)' is undefined", why or ""):
        why = f"no value was given for `{missing[1]}`. Add --var {missing[1]}=..."
    return f"{path if file == '<template>' else file}:{line}: {why}"


def render(source: str, path: str, folder: str, given: str, written: str) -> dict[str, Any]:
    """`given` and `written` are variables, as JSON. Only the text in `given` must stay text."""
    renderer = Renderer(folder)
    variables = json.loads(given) | as_written(json.loads(written))
    parts, size = [], 0
    try:
        for part in renderer.from_string(without_leading_comments(source)).generate(variables):
            parts.append(part)
            if (size := size + len(part)) > MOST_CHARACTERS:
                raise jinja2.TemplateError("rendered, this is larger than 16 MiB, the limit.")
    except Exception as error:
        raise Refusal(explain(error, path)) from None
    return {
        "text": BLANK.sub(r"{{value_\1}}", "".join(parts)) + "\n",
        "values": {f"value_{place}": text for place, text in enumerate(renderer.texts)},
        "unused": sorted(variables.keys() - renderer.used),
    }
