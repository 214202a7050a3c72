"""The shared libraries that binaries load, and the conda packages that they come from."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    license: str
    #: Where the installer unpacked it.
    folder: Path


def binaries_in(prefix: Path) -> list[Path]:
    files = [*prefix.glob("bin/*"), *prefix.glob("lib/*.so*")]
    return sorted(file for file in files if not file.is_symlink())


class Libraries:
    """Those of one conda environment. Any other, such as the C library, is the machine's."""

    def __init__(self, environment: Path) -> None:
        self.environment = environment
        self.owners: dict[Path, Package] = {}
        self.packages: dict[str, Package] = {}
        for file in environment.glob("conda-meta/*.json"):
            record = json.loads(file.read_text())
            folder = Path(record["extracted_package_dir"])
            package = Package(record["name"], record["version"], record.get("license", ""), folder)
            self.packages[package.name] = package
            self.owners |= {environment / name: package for name in record["files"]}

    def needed_by(self, binaries: Iterable[Path]) -> set[Path]:
        """Those that the binaries name themselves."""
        names = {
            name
            for binary in binaries
            for name in subprocess.check_output(
                ["patchelf", "--print-needed", str(binary)], text=True
            ).split()
        }
        return {self.environment / "lib" / name for name in names} & self.owners.keys()

    def loaded_by(self, binaries: Iterable[Path]) -> set[Path]:
        """Those that the binaries need, and all that these need in turn."""
        found: set[Path] = set()
        while more := self.needed_by(binaries) - found:
            found |= more
            binaries = more
        return found

    def packages_of(self, libraries: Iterable[Path]) -> list[Package]:
        return sorted({self.owners[library] for library in libraries})
