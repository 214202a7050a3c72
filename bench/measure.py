"""What a whole process costs, from its start to its exit."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, NamedTuple


class Failure(Exception):
    """A job failed, or gave a wrong answer."""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_rss_mib: float


def timed(command: list[str], folder: Path, log: IO[str] = sys.stderr) -> Cost:
    """Runs the command in `folder`. Its peak memory counts from this process's, so keep that low."""
    start = time.monotonic()
    process = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.monotonic() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure(f"{Path(command[0]).name} exited with {process.returncode}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(round(wall_s, 3), round(cpu_s, 3), usage.ru_maxrss // 1024)


def load_into_page_cache(folder: Path) -> None:
    block = bytearray(1 << 20)
    for part in folder.glob("*.jsonl"):
        with part.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass
