import json

from support.streams import arrive, read_events, status
from support.workspace import eventually, step, to_table


def remembered(work):
    answer = work.call("state", "Once", "--pipeline", "pipeline.yaml").stdout
    return {entry["key"]["k"]: entry["tier"] for entry in map(json.loads, answer.splitlines())}


def test_idle_keys_move_to_disk_come_back_and_expire_there(work):
    once = step("Deduplicate", name="Once", key="k", within="1h")
    work.pipeline(read_events(), once, to_table("events"))
    arrive(work, "a@1", "b@2")
    job = work.start("run", "pipeline.yaml", "--idle-state", "100ms")
    eventually(lambda: status(work).get("read") == 2)
    eventually(lambda: remembered(work) == {"a": "disk", "b": "disk"})
    job.terminate()
    assert job.wait() == 0

    arrive(work, "a@3")
    assert work.run("--catch-up", "--threads", 3)["duplicates"] == 1
    arrive(work, "c@9000")
    assert work.run("--catch-up")["steps"]["Once"]["held"] == 1
    assert list(remembered(work)) == ["c"]


def test_state_many_times_the_budget_gives_the_same_answer(work):
    keys = 300_000
    work.pipeline(read_events(), step("Deduplicate", name="Once", key="k"), to_table("events"))
    arrive(work, *(f"a-rather-long-identifier-{n}@1" for n in range(keys)))
    report = work.run("--catch-up", "--memory", "16MiB", "--threads", 2)
    assert report["state_in_memory"] < 8 * 2**20
    tiers = list(remembered(work).values())
    assert len(tiers) == keys
    assert tiers.count("disk") > keys / 2

    arrive(work, *(f"a-rather-long-identifier-{n}@1" for n in range(0, 2 * keys, 100)))
    assert work.run("--catch-up", "--threads", 3)["duplicates"] == keys // 100
    assert work.rows("SELECT count(*), count(DISTINCT k) FROM events") == [(keys * 1.01,) * 2]
