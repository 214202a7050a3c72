"""The `dead-letters` commands on pipeline.yaml."""

import json

import yaml

from support.workspace import step


def letters(work, *flags):
    listed = work.call("dead-letters", "list", "pipeline.yaml", "--format", "json", *flags)
    return [json.loads(line) for line in listed.stdout.split("\n") if line]


def retry(work, *flags, **options):
    """What it prints."""
    return work.call("dead-letters", "retry", "pipeline.yaml", *flags, **options).stdout


def retry_edited(work, edit, **options):
    """Retries the letters with the members that `edit` gives for each."""
    work.write("edited.jsonl", [letter | edit(letter) for letter in letters(work)])
    return retry(work, "--from", "edited.jsonl", **options)


def ledger(work):
    """The job's report, which must balance."""
    report = json.loads(work.call("status", "--format", "json").stdout)
    for name, line in report["steps"].items():
        dead = line["dead_letters"]
        assert line["in"] == line["accepted"] + line["filtered"] + line["duplicate"] + dead, name
        received = [edge["received"] for edge in report["edges"] if edge["to"] == name]
        assert not received or sum(received) == line["in"], name
    assert all(edge["sent"] == edge["received"] for edge in report["edges"])
    return report


def check(condition, **more):
    return step("Validate", **{"name": "Check", "rules": [{"check": condition}]} | more)


def send_letters_to(work, sink):
    """None is the state folder."""
    whole = yaml.safe_load((work.path / "pipeline.yaml").read_text())
    whole = {"pipeline": whole["pipeline"]} | ({"dead_letters": sink} if sink else {})
    work.write("pipeline.yaml", yaml.safe_dump(whole, sort_keys=False))
