"""The servers that the connectors are tested against. Each module here defines one Server."""

import importlib
import pkgutil

from services.server import Server


def all_servers():
    """Every kind of server, by name."""
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}")
    return {kind.name: kind for kind in Server.__subclasses__()}
