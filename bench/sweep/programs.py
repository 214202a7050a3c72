"""The built programs that the sweep runs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BIN = Path(os.environ.get("MILLRACE_BIN", ROOT / "build/bin"))
MILLRACE = BIN / "millrace"
SDK_JOBS = BIN / "bench-sweep"

Step = dict[str, Any]


def run(*command: object, folder: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def sql(query: str, folder: Path | None = None, database: str = ":memory:") -> str:
    """DuckDB's answer, as one JSON object a line."""
    return run(MILLRACE, "sql", database, query, "--format=json", folder=folder)


def pipeline_command(steps: list[Step], folder: Path) -> list[object]:
    """Saves a chain of steps in the folder, and returns what runs it there."""
    pipeline = {"pipeline": {"type": "chain", "transforms": steps}}
    (folder / "pipeline.yaml").write_text(json.dumps(pipeline, indent=1))
    return [MILLRACE, "run", "pipeline.yaml"]
