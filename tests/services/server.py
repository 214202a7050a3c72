"""A server on loopback, installed on first use in an environment of its own."""

import fcntl
import hashlib
import inspect
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

HOST = "127.0.0.1"
CACHE = Path(
    os.environ.get("MILLRACE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "millrace"
)
START_PATIENCE_S = 120
PYTHON = (Path(__file__).parents[2] / ".python-version").read_text().strip()


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def run(*command, **options):
    """Runs a command quietly and returns its output. If it fails, the error has what it said."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def installer():
    """What installs from conda-forge."""
    found = filter(None, map(shutil.which, ("micromamba", "mamba", "conda")))
    return next(found, CACHE / "micromamba")


class Tool:
    """A program that only tests need."""

    #: For a server, also the name of its pytest fixture.
    name = ""
    #: From conda-forge.
    packages = ()
    #: Files that build() reads. A change to them, to it or to `packages` installs afresh.
    sources = ()

    @classmethod
    def build(cls, prefix):
        """Adds to the environment whatever conda-forge lacks."""

    @classmethod
    def install(cls):
        """Returns the folder that holds it. Several processes may call this at once."""
        recipe = [*cls.packages, inspect.getsource(cls.build)]
        recipe += [Path(source).read_text() for source in cls.sources]
        prefix = CACHE / f"{cls.name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / f"{cls.name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / ".complete").exists():
                shutil.rmtree(prefix, ignore_errors=True)
                if cls.packages:
                    channel = ("--override-channels", "--channel", "conda-forge")
                    run(installer(), "create", "--yes", "--prefix", prefix, *channel, *cls.packages)
                prefix.mkdir(exist_ok=True)
                cls.build(prefix)
                (prefix / ".complete").touch()
        return prefix


class Server(Tool):
    """Keeps its data in `folder`, and its port, across restarts. `with` starts and stops it."""

    stop_signal = signal.SIGKILL

    def initialise(self):
        """Fills the folder before the first start."""

    def command(self):
        """Runs the server in the foreground, in its folder."""
        raise NotImplementedError

    def environment(self):
        return {}

    def ready(self):
        return listening(self.port)

    @property
    def address(self):
        """What a pipeline needs to reach it."""
        return f"{HOST}:{self.port}"

    def __init__(self, folder):
        self.prefix = self.install()
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.initialise()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Returns once it answers. Does nothing if it is running."""
        if self.process:
            return
        log = self.folder / "server.log"
        with open(log, "ab") as output:
            self.process = subprocess.Popen(
                # It must not outlive tests that are killed.
                ["setpriv", "--pdeathsig", "KILL", *map(str, self.command())],
                cwd=self.folder,
                env={**os.environ, **self.environment()},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + START_PATIENCE_S
        while not self.ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{self.name} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.05)

    def stop(self):
        """Ends it as a crash would."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()
