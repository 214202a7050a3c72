"""Answers Millrace's calls, a line of JSON each way. See interpreter.h."""

import importlib
import json
import os
import select
import sys
import threading
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

SOCKET = 3


class SentModules:
    """Imports the runtime's modules from the text that Millrace sent."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> Any:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.sources else None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], module.__name__, "exec"), vars(module))


def end_with_millrace() -> None:
    """Even if it is killed while the user's code is in a loop."""
    hang_up = select.poll()
    hang_up.register(SOCKET, select.POLLHUP)
    hang_up.poll()
    os._exit(0)


def answer(request: bytes) -> str:
    from millrace_values import Refusal

    # Left as text, a number loses no digit before its type is known.
    module, function, arguments = json.loads(request, parse_float=str)
    try:
        result = getattr(importlib.import_module(module), function)(**arguments)
    except Refusal as refusal:
        return "!" + json.dumps(str(refusal))
    return json.dumps(result, separators=(",", ":"))


def serve(requests: Iterable[bytes], sources: dict[str, str]) -> None:
    finder: Any = SentModules(sources)
    sys.meta_path.insert(0, finder)
    os.set_inheritable(SOCKET, False)
    threading.Thread(target=end_with_millrace, daemon=True).start()
    with open(SOCKET, "w", encoding="ascii", closefd=False) as answers:
        for request in requests:
            print(answer(request), file=answers, flush=True)
