"""A program built on the library has the flags and the job commands of `millrace`."""

import json
import re


def orders(work, *arguments, **options):
    return work.call(*arguments, program="example-orders", **options)


def flags_in(done):
    return set(re.findall(r"^ +(--[a-z-]+)", done.stdout, re.MULTILINE))


def test_it_has_every_run_flag_but_those_of_yaml_beside_its_own(work):
    own, shared = flags_in(orders(work, "--help")), flags_in(work.call("run", "--help"))
    of_yaml = {"--var", "--jinja-variables", "--job-name", "--project", "--yaml-pipeline"}
    assert shared - own == of_yaml
    assert "--num-events" in own
    assert "Did you mean `--num-events`?" in orders(work, "--num-event", 30, status=2).stderr
    assert "Did you mean `status`?" in orders(work, "stauts", status=2).stderr


def test_it_checks_runs_and_tells_its_status(work):
    assert "A bounded job" in orders(work, "check").stdout
    assert list(work.path.iterdir()) == []
    orders(work, "--num-events", 60, "--warehouse", "shop.duckdb")
    assert json.loads(orders(work, "status", "--format", "json").stdout)["read"] == 60
