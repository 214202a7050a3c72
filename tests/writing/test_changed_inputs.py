"""What an appending sink does when a name that it has taken comes again."""

import gzip
import os
import re
import subprocess

import pytest
from support.sinks import Files, Table, ids_in, name_of, read_ids, write_ids
from support.streams import status
from support.workspace import eventually, step, to_table

each_kind = pytest.mark.parametrize("target", [Table(), Files("json")], ids=name_of)


@each_kind
@pytest.mark.parametrize("change", ["mended", "respelled", "packed"])
def test_a_changed_file_is_refused(work, target, change):
    file = work.write("in/a.json", '{"id": 1}\n{"id": "x"}\n')
    work.pipeline(read_ids("in/*"), target.sink())
    work.run()
    if change == "packed":
        work.write("in/a.json.gz", gzip.compress(file.read_bytes()))
        file.unlink()
    else:
        write_ids(work, "a", [1, 2])
    if change == "respelled":
        work.pipeline(read_ids(str(file)), target.sink())
    refusal = work.refusal()
    assert "before it changed" in refusal and "assume_new" in refusal
    assert ids_in(work, target) == [1]


@each_kind
def test_new_exports_under_one_name(work, target):
    work.pipeline(read_ids(assume_new=True), target.sink())
    for ids in ([1], [2], [3]):
        write_ids(work, "export", ids)
        work.run()
    write_ids(work, "export", [2])
    assert "would double" in work.refusal()
    assert ids_in(work, target) == [1, 2, 3]


@pytest.mark.parametrize("empty", ["id\n", "id\r\n\r\n"])
def test_an_export_without_records_blocks_nothing(work, empty):
    for name, text in [("a", "id\n1\n"), ("b", empty), ("c", empty), ("b", empty + "2\n")]:
        work.write(f"{name}.csv", text)
        work.pipeline(step("ReadFromCsv", path=f"{name}.csv", schema="id:INT64"), Table().sink())
        work.run()
    assert ids_in(work, Table()) == [1, 2]


@each_kind
def test_adding_watch_is_refused(work, target):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(), target.sink())
    work.run()
    work.pipeline(read_ids(watch=True), target.sink())
    assert "in/a.json" in work.refusal("--catch-up")


@each_kind
@pytest.mark.parametrize("path", ["in", "in/*.json", "**/*.json"])
def test_removing_watch_is_refused_even_for_files_that_came_later(work, target, path):
    (work.path / "in").mkdir()
    work.pipeline(read_ids(path.replace("*.json", "a*.json"), watch=True), target.sink())
    work.run("--catch-up")
    write_ids(work, "a", [1])
    work.run("--catch-up")
    work.pipeline(read_ids(), target.sink())
    assert "an earlier run watched" in work.refusal("--fresh")
    assert ids_in(work, target) == [1]


def kill_unfinished(work, target):
    """Commits what is in the folder, while an open pipe keeps the job from finishing."""
    sources = [read_ids(name="Files"), read_ids("-", name="Pipe")]
    work.pipeline(*sources, target.sink(input=["Files", "Pipe"]), chain=False)
    work.start("run", "pipeline.yaml", "--checkpoint-interval", "20ms", stdin=subprocess.PIPE)
    eventually(lambda: status(work).get("committed"))
    work.kill_jobs()
    work.jobs[-1].stdin.close()


@each_kind
def test_the_refusal_says_how_to_finish_an_unfinished_run(work, target):
    def rerun(*flags, status=2):
        return work.call("run", "pipeline.yaml", *flags, input="", status=status).stderr

    write_ids(work, "a", [1])
    kill_unfinished(work, target)
    write_ids(work, "b", [2])
    refusal = rerun("--state", "elsewhere")
    assert "To finish it" in refusal and "only new files" not in refusal

    (work.path / "in/b.json").unlink()
    rerun(status=0)
    refusal = rerun("--fresh")
    assert "To finish it" not in refusal and "only new files" in refusal


def test_a_large_file_with_a_new_date_is_told_from_a_changed_one(work):
    file = work.write("in/a.json", [{"id": n, "pad": "x" * 2**20} for n in range(17)])
    kill_unfinished(work, Table())
    os.utime(file, (0, 0))
    error = work.call("run", "pipeline.yaml", input="", status=1).stderr
    assert "modification time" in error
    subprocess.run([*re.search("`(touch .*)`", error)[1].split(), file], check=True)
    work.run(input="")
    assert ids_in(work, Table()) == list(range(17))


def test_an_edited_lookup_table_makes_a_new_run(work):
    write_ids(work, "a", [1])
    lookup = step("LookupJoin", path="names.csv", key="id")
    work.pipeline(read_ids(), lookup, to_table("out", key="id"))
    for name, read in [("old", 1), ("old", 0), ("new", 1)]:
        work.write("names.csv", f"id,name\n1,{name}\n")
        assert work.run()["read_this_run"] == read
        assert work.rows("FROM out") == [(1, name)]


@pytest.mark.parametrize(
    ("watched", "written", "loops"),
    [
        ("in/*.json*", "in/clean", True),
        ("in", "./in/", True),
        ("**/*.json", "out/clean", True),
        ("in", "in/_clean", False),
        ("in", "in/clean/", False),
        ("**/*.json", ".out/clean", False),
    ],
)
def test_a_job_cannot_watch_its_own_output(work, watched, written, loops):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watched, watch=True), step("WriteToJson", path=written))
    done = work.call("run", "pipeline.yaml", "--catch-up", status=2 if loops else 0)
    assert ("its own output" in done.stderr) == loops
