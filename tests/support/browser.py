"""Headless Chromium, driven by Playwright and kept off the network."""

import contextlib
import os
import shutil

from services.server import Tool, run

from support.library import Library

OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Playwright(Library):
    name = "playwright-1.66.1"


class DebianChromium(Tool):
    """Unpacked with whichever of its libraries the system lacks, which needs no root."""

    name = "chromium"

    @classmethod
    def build(cls, prefix):
        scratch = prefix / "apt"
        for folder in ("lists", "archives"):
            (scratch / folder / "partial").mkdir(parents=True)
        apt = ["apt-get", "-o", "Debug::NoLocking=1", "-o", f"Dir::Cache={scratch}"]
        apt += ["-o", f"Dir::State::Lists={scratch}/lists"]
        flags = ("--yes", "--download-only", "--reinstall", "--no-install-recommends")
        run(*apt, "update")
        run(*apt, "install", *flags, "chromium-headless-shell", "chromium-common")
        for package in scratch.glob("archives/*.deb"):
            run("dpkg-deb", "--extract", package, prefix)
        shutil.rmtree(scratch)


def launch_options():
    if own := shutil.which("chromium"):
        return {"executable_path": own}
    lib = DebianChromium.install() / "usr/lib"
    folders = [*lib.glob("*-linux-gnu"), *lib.glob("*-linux-gnu/pulseaudio")]
    return {
        "executable_path": lib / "chromium/chromium-headless-shell",
        "env": {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))},
    }


@contextlib.contextmanager
def open_browser():
    with Playwright.load("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(args=OFFLINE, **launch_options())
