"""Loads a test file of the apache-beam package with stand-ins for Beam, and runs its tests."""

import contextlib
import importlib.machinery
import importlib.util
import inspect
import re
import sys
import unittest
from types import ModuleType
from unittest import mock

import yaml
from conformance import program, sdk
from conformance.beam_package import BeamPackage
from conformance.messages import PubsubMessage
from conformance.program import Failed, Lacking

#: What a test calls to have a pipeline run. The others test the inside of Beam's own code.
RUNS_YAML = {"YamlTransform", "expand_pipeline", "run_test", "create_test", "run_tests", "run"}


class Absent:
    """Any other part of Beam. A test may mention it, but no row can depend on it."""

    def __init__(self, *_, **__):
        pass

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Absent()

    def __call__(self, *_, **__):
        return Absent()

    __getitem__ = __call__

    def __fspath__(self):
        return ""

    def __iter__(self):
        return iter(())

    def __mro_entries__(self, _):
        return (Absent,)


class Files(Absent):
    def create(self, path):
        return open(path, "wb", buffering=0)


def uses_the_sdk(*_, **__):
    raise Lacking("it uses Beam's Python SDK")


#: By their own names, whichever module they are asked of.
STAND_INS = {
    **{name: getattr(sdk, name) for name in ("Row", "Pipeline", "PTransform", "Create", "Map")},
    **{name: getattr(sdk, name) for name in ("YamlTransform", "Timestamp", "WindowInto")},
    **{
        name: getattr(sdk, name) for name in ("assert_that", "expand_pipeline", "run_test", "patch")
    },
    "run": sdk.run_main,
    "run_tests": lambda words, **_: sdk.run_main([*words, "--tests"]),
    "create_test": lambda *_, **__: sdk.run_main(["--create_test"]),
    "_parse_arguments": lambda words: (mock.Mock(tests=True), []),
    "equal_to": list,
    "dicts_to_rows": lambda row: row,
    "py_value_to_js_dict": lambda row: row,
    "load_providers": lambda path: [{"include": path}],
    "parse_providers": lambda _, providers: providers,
    "merge_providers": lambda *groups: [x for group in groups for x in group if type(x) is dict],
    "FixedWindows": lambda size: {"type": "fixed", "size": size},
    "PubsubMessage": PubsubMessage,
    "SafeLineLoader": yaml.SafeLoader,
    "LocalFileSystem": Files,
    "InlineProvider": Absent,
    "RowCoder": uses_the_sdk,
}
SUBMODULES = {
    *("localfilesystem", "main", "transforms", "window"),
    *("yaml_provider", "yaml_testing", "yaml_transform", "yaml_utils"),
}


class StandInModule(ModuleType):
    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return StandInModule(name) if name in SUBMODULES else STAND_INS.get(name, Absent())


class Importer:
    def find_spec(self, name, *_):
        if name.startswith("apache_beam.yaml.") and name.endswith("_test"):
            file = tests_folder() / f"{name.rpartition('.')[2]}.py"
            return importlib.util.spec_from_file_location(name, file)
        is_ours = name.partition(".")[0] in ("apache_beam", "mock")
        return importlib.machinery.ModuleSpec(name, self) if is_ours else None

    def create_module(self, spec):
        return StandInModule(spec.name)

    def exec_module(self, _):
        pass


def tests_folder():
    return BeamPackage.libraries() / "apache_beam/yaml"


@contextlib.contextmanager
def standing_in(real_beam, pubsub):
    """Beam's tests get the libraries that came with it, such as pandas, but not Beam itself."""
    with (
        mock.patch.object(sys, "meta_path", [Importer(), *sys.meta_path]),
        mock.patch.object(sys, "path", [*sys.path, str(BeamPackage.libraries())]),
        mock.patch.multiple(sdk.context, real_beam=real_beam, pubsub=pubsub),
    ):
        yield


def runs_yaml(test):
    method = getattr(test, test._testMethodName)
    only_parses = inspect.getclosurevars(method).nonlocals.get("test_type") == "PARSE"
    return not only_parses and not RUNS_YAML.isdisjoint(inspect.unwrap(method).__code__.co_names)


def outcome_of(test):
    """Empty if it passes, `fails too: ...` if it passes by failing, and else what went wrong."""
    failures = []

    @contextlib.contextmanager
    def expect_failure(*_):
        with unittest.TestCase().assertRaises(Failed) as caught:
            yield caught
        failures.append(f"fails too: {caught.exception}")

    # These compare Beam's wording. Millrace's is compared with expected.py instead.
    test.assertRaises = test.assertRaisesRegex = expect_failure
    test.assertIn = lambda *_: None
    program.commands.clear()
    try:
        test.debug()
        assert program.commands, "it ran nothing"
    except (Exception, Lacking) as failure:
        return f"{type(failure).__name__}: {failure}"
    return "".join(failures)


def tests_in_page(page):
    """Beam's own reader of its manual, which would pass over a block that names its language."""
    lines = re.sub(r"(?m)^```\w+$", "```", page.read_text()).splitlines()
    methods = dict(
        importlib.import_module("apache_beam.yaml.readme_test").parse_test_methods(lines)
    )
    return map(type(page.name, (unittest.TestCase,), methods), methods)


def tests_in_module(file):
    module = importlib.import_module(f"apache_beam.yaml.{file.stem}")
    return (
        test for suite in unittest.defaultTestLoader.loadTestsFromModule(module) for test in suite
    )


def outcomes_in(name):
    """For a file of tests or a page of the manual: how each of its pipelines fares."""
    file = tests_folder() / name
    tests = tests_in_page(file) if file.suffix == ".md" else tests_in_module(file)
    named = [
        (test._testMethodName.removeprefix("test_"), test) for test in tests if runs_yaml(test)
    ]
    assert len(dict(named)) == len(named), "two tests have one name"
    return {name: outcome_of(test) for name, test in named}
