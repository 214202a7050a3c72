"""The conda package: an installed prefix, which takes its libraries from conda-forge."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from libraries import Libraries, binaries_in

#: Later versions of these can stand in. The rest may change their ABI with any release.
STABLE = {"libgcc", "libstdcxx", "libpq", "librdkafka"}
#: For Python steps and Jinja templates, which run in the first `python3` on the PATH.
PYTHON = ["python >=3.14", "jinja2 >=3.1"]


def requirements(prefix: Path, libraries: Libraries) -> list[str]:
    needed = libraries.packages_of(libraries.needed_by(binaries_in(prefix)))
    pins = [f"{each.name} {'>=' if each.name in STABLE else '=='}{each.version}" for each in needed]
    return [f"__glibc >={libraries.packages['sysroot_linux-64'].version}", *pins, *PYTHON]


def write_conda_package(
    prefix: Path, version: str, libraries: Libraries, channel: Path, compression: int
) -> Path:
    """`channel` becomes a folder that conda can install from."""
    recipe = prefix.with_name("recipe") / "recipe.yaml"
    recipe.parent.mkdir()
    fields = {
        "package": {"name": "millrace", "version": version},
        "build": {
            "script": f'cp -a {shlex.quote(str(prefix))}/. "$PREFIX"',
            "dynamic_linking": {"binary_relocation": False},
        },
        "requirements": {"run": requirements(prefix, libraries)},
        "about": {
            "summary": "Apache Beam's model as one native program and a C++23 library",
            "license": "Apache-2.0",
        },
    }
    recipe.write_text(json.dumps(fields))
    command = ["rattler-build", "build", "--quiet", "--no-include-recipe", "--test", "skip"]
    command += ["--recipe", str(recipe), "--output-dir", str(channel)]
    subprocess.run([*command, "--package-format", f"conda:{compression}"], check=True)
    shutil.rmtree(channel / "bld")
    (channel / "rattler-build-log.txt").unlink()
    package = next(channel.glob("*/*.conda"))
    package.chmod(0o644)
    return package
