"""The tarball: an installed prefix with every library that it loads, which runs from any folder."""

import re
import shutil
import tarfile
from pathlib import Path

from libraries import Libraries, Package, binaries_in

#: Where a Linux machine keeps what a library would look for in its conda environment. The first
#: that fits counts.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl": b"/etc/ssl",
    b"/etc": b"/etc",
    b"/var": b"/var",
    b"": b"/usr",
}


def with_system_paths(library: bytes, environment: Path) -> bytes:
    """Conda writes the environment's path into a library's C strings as it installs it. Left there,
    it would have TLS look for certificates in a folder of the machine that made the tarball."""
    old = bytes(environment)

    def rewrite(found: re.Match[bytes]) -> bytes:
        text = found[0]
        for inside, outside in SYSTEM_PATHS.items():
            text = text.replace(old + inside, outside)
        if len(text) > len(found[0]):
            raise ValueError(f"the path {environment} is too short to be replaced")
        return text.ljust(len(found[0]), b"\0")

    return re.sub(re.escape(old) + rb"[^\0]*", rewrite, library)


def add_licenses(packages: list[Package], folder: Path) -> None:
    folder.mkdir(parents=True)
    lines = [f"{package.name} {package.version}: {package.license}\n" for package in packages]
    (folder / "index.txt").write_text("".join(lines))
    for package in packages:
        for texts in package.folder.glob("info/licenses"):
            shutil.copytree(texts, folder / package.name)


def unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", mode=entry.mode & 0o755, deep=False)


def write_tarball(prefix: Path, libraries: Libraries, folder: Path, compression: int) -> Path:
    """Adds the libraries to `prefix` first."""
    loaded = libraries.loaded_by(binaries_in(prefix))
    for library in loaded:
        shutil.copy(library, prefix / "lib")
    for binary in binaries_in(prefix):
        binary.write_bytes(with_system_paths(binary.read_bytes(), libraries.environment))
    carried = [*libraries.packages_of(loaded), libraries.packages["libboost-headers"]]
    add_licenses(carried, prefix / "share/licenses")

    path = folder / f"{prefix.name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=compression) as archive:
        archive.add(prefix, prefix.name, filter=unowned)
    return path
