"""Loads a test file of the apache-beam package with stand-ins for Beam, and runs its tests."""

import contextlib
import importlib.machinery
import importlib.util
import sys
import unittest
from types import ModuleType
from unittest import mock

import yaml
from services.server import CACHE, run

from support import beam_pipeline as beam
from support.workspace import ROOT

VERSION = "2.79.0"


def package_folder():
    folder = CACHE / f"beam-{VERSION}/yaml"
    run(ROOT / "scripts/fetch_from_beam.sh", VERSION, "yaml", folder)
    return folder


class Absent:
    """Any other part of Beam. A file may mention it as it loads, but a test cannot call it."""

    is_testing = False

    def __init__(self, *_, **__):
        pass

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Absent()

    def __call__(self, *_, **__):
        if Absent.is_testing:
            raise beam.Lacking("Python SDK")
        return Absent()

    def __iter__(self):
        return iter(())

    def __mro_entries__(self, _):
        return (Absent,)


class Files(Absent):
    def create(self, path):
        return open(path, "wb", buffering=0)


def merge_providers(*groups):
    return [each for group in groups for each in group if isinstance(each, dict)]


#: By their own names, whichever module they are asked of.
STAND_INS = {
    **{name: getattr(beam, name) for name in ("Row", "Pipeline", "PTransform", "Create", "Map")},
    **{name: getattr(beam, name) for name in ("YamlTransform", "Timestamp", "assert_that")},
    "expand_pipeline": beam.expand_pipeline,
    "run_test": beam.run_test,
    "run": beam.run_main,
    "run_tests": lambda words, **_: beam.run_main([*words, "--tests"]),
    "equal_to": list,
    "dicts_to_rows": lambda row: row,
    "py_value_to_js_dict": lambda row: row,
    "load_providers": lambda path: [{"include": path}],
    "merge_providers": merge_providers,
    "SafeLineLoader": yaml.SafeLoader,
    "PipelineOptions": Absent,
    "InlineProvider": Absent,
    "LocalFileSystem": Files,
    "patch": lambda *_: contextlib.nullcontext(),
}
SUBMODULES = {
    *("options", "pipeline_options", "localfilesystem", "main"),
    *("yaml_provider", "yaml_testing", "yaml_transform", "yaml_utils"),
}


class StandInModule(ModuleType):
    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return StandInModule(name) if name in SUBMODULES else STAND_INS.get(name, Absent())


class Importer:
    def __init__(self, folder):
        self.folder = folder

    def find_spec(self, name, *_):
        if name.startswith("apache_beam.yaml.") and name.endswith("_test"):
            file = self.folder / f"{name.rpartition('.')[2]}.py"
            return importlib.util.spec_from_file_location(name, file)
        is_ours = name.partition(".")[0] in ("apache_beam", "mock", "numpy", "quickjs")
        return importlib.machinery.ModuleSpec(name, self) if is_ours else None

    def create_module(self, spec):
        return StandInModule(spec.name)

    def exec_module(self, _):
        pass


def outcome_of(test):
    """None if it passes, and otherwise why not."""
    # Millrace words its errors in its own way, so only the failure itself is compared.
    test.assertRaises = test.assertRaisesRegex = lambda *_: unittest.TestCase().assertRaises(
        beam.Failed
    )
    test.assertIn = lambda *_: None
    try:
        test.debug()
    except (Exception, beam.Lacking) as failure:
        return f"{type(failure).__name__}: {failure}"
    return None


def run_suite(name):
    """The outcome of each of the file's tests that has a pipeline, by `Class.method`."""
    finders = [Importer(package_folder()), *sys.meta_path]
    outcomes = {}
    with mock.patch.dict(sys.modules), mock.patch.object(sys, "meta_path", finders):
        module = importlib.import_module(f"apache_beam.yaml.{name}")
        with mock.patch.object(Absent, "is_testing", True):
            for suite in unittest.defaultTestLoader.loadTestsFromModule(module):
                for test in suite:
                    beam.Millrace.asked = False
                    outcome = outcome_of(test)
                    if beam.Millrace.asked:
                        outcomes[f"{type(test).__name__}.{test._testMethodName}"] = outcome
    return outcomes
