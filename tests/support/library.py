"""A Python library that only a few tests need, installed on first use."""

import importlib
import sys

from services.server import Tool, run


class Library(Tool):
    """Its `name` is its name on PyPI, a dash, and its version."""

    @classmethod
    def build(cls, prefix):
        flags = ("--quiet", "--no-compile", "--only-binary=:all:", "--target", prefix / "python")
        run(sys.executable, "-m", "pip", "install", *flags, "==".join(cls.name.rsplit("-", 1)))

    @classmethod
    def load(cls, module):
        sys.path.append(str(cls.install() / "python"))
        return importlib.import_module(module)
