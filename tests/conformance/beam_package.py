"""The apache-beam package: its YAML tests, and Beam itself to say what an example should give."""

import json
import subprocess
from pathlib import Path

from services.server import PYTHON, Tool, run

VERSION = "2.79.0"


class BeamPackage(Tool):
    name = f"beam-{VERSION}"
    packages = (f"python={PYTHON}", "pip")

    @classmethod
    def build(cls, prefix):
        wanted = f"apache-beam[yaml]=={VERSION}"
        run(
            prefix / "bin/python", "-m", "pip", "install", "--no-compile", "--prefer-binary", wanted
        )

    @classmethod
    def libraries(cls):
        return cls.install() / f"lib/python{PYTHON}/site-packages"


class RealBeam:
    """One process for all the examples, since Beam takes seconds to load."""

    def __enter__(self):
        command = [
            BeamPackage.install() / "bin/python",
            "-P",
            Path(__file__).with_name("oracle.py"),
        ]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        # Some come once for each language, as in `Filter-python`.
        listed = json.loads(self.process.stdout.readline())
        self.transforms = {name.partition("-")[0] for name in listed}
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def rows_written(self, file):
        """By the `path` of each WriteToJson."""
        print(json.dumps(file), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "failure" not in answer, f"Beam itself fails: {answer['failure']}"
        return answer["rows"]
