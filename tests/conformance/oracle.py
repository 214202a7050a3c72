"""Runs pipelines on the real Beam: a line of JSON in for each, and a line out.

The first line out lists its transforms.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import apache_beam as beam
import yaml
from apache_beam.yaml import yaml_provider, yaml_transform


def plain(value):
    if hasattr(value, "_asdict"):
        return {name: plain(member) for name, member in value._asdict().items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return value.item() if hasattr(value, "item") else value


def append(row, file):
    with open(file, "a") as lines:
        print(json.dumps(plain(row)), file=lines)


def rows_written(file):
    with tempfile.TemporaryDirectory() as folder:
        kept = {}

        def keep(path):
            kept[path] = Path(folder, str(len(kept)))
            kept[path].touch()
            return beam.Map(append, str(kept[path]))

        text = yaml.safe_dump(file, sort_keys=False).replace("type: WriteToJson", "type: Keep")
        # Beam's default runner would download a program.
        with beam.Pipeline("FnApiRunner") as pipeline:
            providers = [yaml_provider.InlineProvider({"Keep": keep})]
            yaml_transform.expand_pipeline(pipeline, text, providers)
        return {
            path: list(map(json.loads, lines.read_text().splitlines()))
            for path, lines in kept.items()
        }


def use_only_local_providers():
    """The others download jars and packages."""
    remote = yaml_provider.ExternalProvider | yaml_provider.SqlBackedProvider
    local = {
        kind: [each for each in providers if not isinstance(each, remote)]
        for kind, providers in yaml_provider.standard_providers().items()
    }
    yaml_provider.standard_providers = lambda: local


if __name__ == "__main__":
    print(json.dumps(list(yaml_provider.standard_providers())), flush=True)
    use_only_local_providers()
    for request in sys.stdin:
        try:
            with contextlib.redirect_stdout(sys.stderr):
                answer = {"rows": rows_written(json.loads(request))}
        except Exception as failure:
            answer = {"failure": repr(failure)}
        print(json.dumps(answer), flush=True)
