"""Each fault gets a clear message, loses nothing, and the job carries on once it is mended."""

import resource

import pytest
from support.streams import WINDOWS, arrive, count_windows, read_events, status
from support.workspace import eventually, step, to_table


def limit_files_to(size):
    """Options under which writing past `size` fails, as it does on a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit, "restore_signals": False}


@pytest.mark.parametrize("room", [0, 20_000, 300_000, 700_000])
def test_a_full_disk(work, room):
    arrive(work, *(f"{n * 7919 % 100_003:x}{n:020}@{n}" for n in range(50_000)))
    work.pipeline(read_events(), step("Deduplicate", key="k"), to_table("events"))
    failed = work.call("run", "pipeline.yaml", "--catch-up", status=1, **limit_files_to(room))
    assert "too large" in failed.stderr
    work.run("--catch-up")
    assert work.rows("SELECT count(*), count(DISTINCT t) FROM events") == [(50_000, 50_000)]


def test_a_second_job_on_the_same_state(work):
    work.pipeline(read_events(), *count_windows())
    arrive(work, "a@10")
    first = work.start("run", "pipeline.yaml")
    eventually(lambda: status(work).get("read") == 1)
    assert "another job is running" in work.call("run", "pipeline.yaml", status=1).stderr
    work.call("drain")
    assert first.wait() == 0
    assert work.rows(WINDOWS) == [(0, 1)]


def flip_last_byte(content):
    return content[:-1] + bytes([content[-1] ^ 1])


@pytest.mark.parametrize(
    ("pattern", "damage", "said"),
    [
        ("checkpoint", flip_last_byte, "is damaged"),
        ("checkpoint", lambda content: b"", "is damaged"),
        ("checkpoint", lambda content: content.replace(b"point 1 ", b"point 2 "), "has format 2"),
        ("journal/*", flip_last_byte, "is damaged"),
        ("journal/*", lambda content: content[:-1], "is damaged"),
    ],
)
def test_a_checkpoint_that_cannot_be_read(work, pattern, damage, said):
    work.pipeline(read_events(), *count_windows())
    arrive(work, "a@10")
    work.run("--catch-up")
    [file] = (work.path / ".millrace/pipeline").glob(pattern)
    intact = file.read_bytes()
    file.write_bytes(damage(intact))
    refusal = work.call("run", "pipeline.yaml", "--catch-up", status=1).stderr
    assert f"{file.relative_to(work.path)} {said}" in refusal

    file.write_bytes(intact)
    arrive(work, "a@20", "a@70")
    work.run("--catch-up")
    assert work.rows(WINDOWS) == [(0, 2)]
