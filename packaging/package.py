"""Makes BUILD/packages from what is built: package.py BUILD COMPRESSION. Run by `make package`."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from conda_package import write_conda_package
from libraries import Libraries, binaries_in
from tarball import write_tarball

#: Files under share that the program prints, with the words that make it.
PRINTED = {
    "bash-completion/completions/millrace": ["completions", "bash"],
    "zsh/site-functions/_millrace": ["completions", "zsh"],
    "fish/vendor_completions.d/millrace.fish": ["completions", "fish"],
    "millrace/pipeline.schema.json": ["steps", "--json-schema"],
}


def install(build: Path, prefix: Path) -> None:
    """The binaries will look for libraries only in the lib folder of their own prefix."""
    command = ["cmake", "--install", str(build), "--prefix", str(prefix)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for binary in binaries_in(prefix):
        patch = ["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", str(binary)]
        subprocess.run(patch, check=True)
    for name, words in PRINTED.items():
        file = prefix / "share" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(subprocess.check_output([build / "bin/millrace", *words]))


def main(build: Path, compression: int) -> None:
    version = subprocess.check_output([build / "bin/millrace", "--version"], text=True).split()[1]
    libraries = Libraries(Path(os.environ["MILLRACE_ENV"]))
    packages = build / "packages"
    shutil.rmtree(packages, ignore_errors=True)
    packages.mkdir()
    with tempfile.TemporaryDirectory(dir=packages) as scratch:
        prefix = Path(scratch) / f"millrace-{version}-linux-{platform.machine()}"
        install(build, prefix)
        print(write_conda_package(prefix, version, libraries, packages / "channel", compression))
        print(write_tarball(prefix, libraries, packages, compression))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
