"""Each way to install runs the cricket job with the checkout hidden. See `make test-installs`."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from services.server import CACHE, installer, run
from support.streams import arrive, read_events
from support.workspace import BIN, ROOT, Workspace, step, to_table

PACKAGES = BIN.parent / "packages"
TOOLS = Path(os.environ["MILLRACE_ENV"])
FIND_PACKAGE, FETCH_CONTENT = re.findall(
    r"^```cmake\n(.*?)^```$", (ROOT / "docs/install.md").read_text(), re.MULTILINE | re.DOTALL
)
GLIBC = {"libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}
HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; shift; exec "$@"'


def elsewhere(*command, cwd, hidden=(ROOT, TOOLS), **variables):
    """Runs a command where the hidden folders are empty, and with little in its environment."""
    unshare = ("unshare", "--map-root-user", "--mount", "sh", "-ec", HIDE, "sh", *hidden, "--")
    path = f"{os.defpath}{os.pathsep}{Path(installer()).parent}"
    bare = {"PATH": path, "HOME": Path.home(), "XDG_CACHE_HOME": CACHE.parent}
    return run(*unshare, *command, cwd=cwd, env=bare | variables)


@dataclass
class Installed:
    program: Path
    hidden: tuple = (ROOT, TOOLS)

    def call(self, work, *words):
        return elsewhere(self.program, *words, cwd=work.path, hidden=self.hidden)


def cmake_project(folder, lists, *definitions):
    """Builds the manual's project around a program that is `millrace` with one more step."""
    (folder / "CMakeLists.txt").write_text(lists)
    shutil.copy(ROOT / "examples/custom-step/main.cc", folder)
    cmake, ninja, ccache = (TOOLS / "bin" / name for name in ("cmake", "ninja", "ccache"))
    definitions += (f"CMAKE_MAKE_PROGRAM={ninja}", f"CMAKE_CXX_COMPILER_LAUNCHER={ccache}")
    cached = {"CCACHE_DIR": os.environ["CCACHE_DIR"], "CCACHE_BASEDIR": folder}
    for words in (
        ("-B", "build", "-G", "Ninja", *(f"-D{each}" for each in definitions)),
        ("--build", "build", "--parallel", os.cpu_count(), "--target", "scores"),
    ):
        elsewhere(cmake, *words, cwd=folder, hidden=[ROOT], **cached)
    return folder / "build/scores"


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("some where")
    with tarfile.open(next(PACKAGES.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


@pytest.fixture(scope="session")
def conda_environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("conda") / "environment"
    channels = ("--override-channels", "-c", PACKAGES / "channel", "-c", "conda-forge")
    run(installer(), "create", "--yes", "--prefix", prefix, *channels, "millrace")
    return prefix


@pytest.fixture(scope="session")
def tarball(tmp_path_factory, unpacked):
    link = tmp_path_factory.mktemp("bin") / "millrace"
    link.symlink_to(unpacked / "bin/millrace")
    return Installed(link)


@pytest.fixture(scope="session")
def conda(conda_environment):
    return Installed(conda_environment / "bin/millrace")


def found_in(prefix, folder):
    compiler = f"CMAKE_CXX_COMPILER={TOOLS}/bin/x86_64-conda-linux-gnu-g++"
    return Installed(cmake_project(folder, FIND_PACKAGE, compiler, f"CMAKE_PREFIX_PATH={prefix}"))


@pytest.fixture(scope="session")
def found_in_tarball(tmp_path_factory, unpacked):
    return found_in(unpacked, tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def found_in_conda(tmp_path_factory, conda_environment):
    return found_in(conda_environment, tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def fetched(tmp_path_factory):
    """From the last commit, and unoptimised to save time."""
    repository = tmp_path_factory.mktemp("repository")
    run("git", "init", "--bare", "--initial-branch=main", repository)
    run("git", "-C", repository, "fetch", "--update-shallow", ROOT, "HEAD:main")
    url = f"MILLRACE_URL=file://{repository}"
    return Installed(cmake_project(tmp_path_factory.mktemp("project"), FETCH_CONTENT, url), (ROOT,))


@pytest.fixture(params=["tarball", "conda", "found_in_tarball", "found_in_conda", "fetched"])
def installed(request):
    return request.getfixturevalue(request.param)


def cricket_tables(work, call, *flags):
    shutil.copy(ROOT / "examples/cricket/pipeline.yaml", work.path)
    faults = ("--innings", 4, "--duplicates", 6, "--malformed", 1)
    work.write("matches.csv", call("generate", "matches", "--innings", 4))
    work.write("deliveries.jsonl", call("generate", "deliveries", *faults))
    call("run", "pipeline.yaml", *flags)
    tables = ["deliveries", "overs", "bowlers", "(SELECT step, kind, raw FROM dead_letters)"]
    return [call("sql", "cricket.duckdb", f"FROM {table} ORDER BY ALL") for table in tables]


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("expected"))
    tables = cricket_tables(work, lambda *words: work.call(*words).stdout)
    assert work.sql("SELECT count(*) AS n FROM deliveries", "cricket.duckdb") == [{"n": 480}]
    return tables


def test_the_checkout_and_the_tools_are_hidden(tmp_path):
    assert elsewhere("find", ROOT, TOOLS, "-mindepth", 1, cwd=tmp_path) == ""


def test_it_runs_the_cricket_job(work, installed, expected):
    assert cricket_tables(work, lambda *words: installed.call(work, *words)) == expected


@pytest.mark.parametrize("installed", ["tarball", "conda"], indirect=True)
def test_it_runs_the_cricket_job_on_flink(work, installed, expected):
    flags = ("--runner", "flink", "--parallelism", 2)
    assert cricket_tables(work, lambda *words: installed.call(work, *words), *flags) == expected


def test_it_spills_to_disk_and_finds_the_keys_there(work, installed):
    keys = 300_000
    work.pipeline(read_events(), step("Deduplicate", key="k"), to_table("events"))

    def report_after(numbers):
        arrive(work, *(f"a-rather-long-identifier-{n}@1" for n in numbers))
        flags = ("--catch-up", "--memory", "16MiB", "--threads", 2, "--report", "report.json")
        installed.call(work, "run", "pipeline.yaml", *flags)
        return json.loads((work.path / "report.json").read_text())

    assert report_after(range(keys))["state_on_disk"] > 0
    assert list(work.path.glob(".millrace/**/*.sst"))
    assert report_after(range(0, 2 * keys, 100))["duplicates"] == keys // 100


def test_it_loads_the_page(work, installed):
    work.pipeline(step("Create", elements=[1]), step("WriteToJson", path="-"))
    assert json.loads(installed.call(work, "run", "pipeline.yaml", "--ui", 0)) == {"element": 1}


def test_the_conda_package_brings_python_and_jinja(work, conda_environment):
    work.write(
        "pipeline.yaml",
        """
        pipeline:
          type: chain
          transforms:
            - {type: Create, config: {elements: [{% if true %}1{% endif %}]}}
            - type: MapToFields
              config:
                language: python
                fields: {home: "str(__import__('sys').prefix)"}
            - {type: WriteToJson, config: {path: "-"}}
        """,
    )
    activated = ("run", "--prefix", conda_environment)
    printed = elsewhere(installer(), *activated, "millrace", "run", "pipeline.yaml", cwd=work.path)
    assert json.loads(printed) == {"home": str(conda_environment)}


def test_it_loads_a_connector_and_knows_time_zones_and_encodings(work, installed, postgres):
    database = postgres.new_database()
    work.write("in.jsonl", '{"at": "2026-07-01 12:00:00", "city": "東京"}\n'.encode("shift_jis"))
    work.pipeline(
        step("ReadFromJson", path="in.jsonl", time_zone="Europe/Berlin", encoding="shift_jis"),
        step("WriteToPostgres", url=database.url, table="times"),
    )
    installed.call(work, "run", "pipeline.yaml")
    rows = database.rows("SELECT extract(epoch FROM at)::bigint, city FROM times")
    assert rows == [(1_782_900_000, "東京")]


@pytest.mark.parametrize("prefix", ["unpacked", "conda_environment"])
def test_every_module_is_there_with_all_that_it_needs(request, tmp_path, prefix):
    lists = "".join(file.read_text() for file in ROOT.glob("src/**/CMakeLists.txt"))
    modules = re.findall(r"millrace_connector\((\w+)", lists)
    assert {"kafka", "rocksdb", "ui"} < set(modules)
    folder = request.getfixturevalue(prefix)
    for name in modules:
        report = elsewhere("ldd", "-r", folder / f"lib/libmillrace-{name}.so", cwd=tmp_path)
        assert "not found" not in report and "undefined symbol" not in report
        # A library that only this machine happens to have would be missing on the next.
        outside = {
            library
            for library, path in re.findall(r"(\S+)\.so\S* => (.+) \(", report)
            if not path.startswith(str(folder))
        }
        assert "libc" in outside and outside <= GLIBC


def test_the_tarball_looks_for_nothing_among_the_tools_that_made_it(unpacked):
    files = [file for file in unpacked.rglob("*") if file.is_file()]
    assert [file.name for file in files if bytes(TOOLS) in file.read_bytes()] == []
    assert b"/etc/ssl/certs/ca-certificates.crt\0" in (unpacked / "lib/libcurl.so.4").read_bytes()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(unpacked, tmp_path):
    unit = tmp_path / "millrace@orders.service"
    text = (unpacked / "share/millrace/millrace@.service").read_text()
    unit.write_text(text.replace("/opt/millrace/bin/millrace", str(BIN / "millrace")))
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verdict.returncode, verdict.stderr) == (0, "")
