"""Runs the servers named, or all of them, until interrupted. Their data is then thrown away."""

import argparse
import contextlib
import signal
import tempfile
from pathlib import Path

from services import all_servers


def main():
    kinds = all_servers()
    parser = argparse.ArgumentParser(prog="services", description=__doc__)
    parser.add_argument("names", nargs="*", choices=kinds)
    names = parser.parse_args().names or kinds
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="millrace-")))
        for name in names:
            server = running.enter_context(kinds[name](folder / name))
            print(f"{name:10} {server.address}", flush=True)
        print("Press Ctrl-C to stop them.", flush=True)
        signal.pause()


main()
