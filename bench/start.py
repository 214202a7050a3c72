"""How long the smallest job takes: the cricket example on one innings, from start to exit.

Run it in `make shell`, after `make build`: python bench/start.py
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MILLRACE = str(ROOT / "build/bin/millrace")
JOB = ("run", str(ROOT / "examples/cricket/pipeline.yaml"))
COMMANDS = {"--version": ("--version",), "the job": JOB, "with --ui": (*JOB, "--ui", "0")}


def milliseconds(arguments: tuple[str, ...], inputs: dict[str, bytes]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs.items():
            Path(folder, name).write_bytes(content)
        began = time.perf_counter()
        subprocess.run([MILLRACE, *arguments], cwd=folder, capture_output=True, check=True)
        return 1000 * (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    runs = parser.parse_args().runs
    inputs = {
        name: subprocess.check_output([MILLRACE, "generate", Path(name).stem])
        for name in ("deliveries.jsonl", "matches.csv")
    }
    for name, arguments in COMMANDS.items():
        times = [milliseconds(arguments, inputs) for _ in range(runs)]
        print(f"{name:10} median {statistics.median(times):4.0f} ms, least {min(times):4.0f} ms")


if __name__ == "__main__":
    main()
