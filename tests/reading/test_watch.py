import gzip
import os
import random
import shutil

import pytest
from support.reading import count_so_far, letters_of, source_pipeline
from support.workspace import eventually


class Log:
    """A CSV log in a watched folder, whose rows count up from 1."""

    def __init__(self, work, pattern):
        self.work = work
        self.folder = work.path / "logs"
        self.folder.mkdir()
        self.file = self.folder / "app.log"
        self.written = 0
        source_pipeline(work, "ReadFromCsv", path=f"logs/{pattern}", schema="n:INT64", watch=True)

    def append(self, rows=1, name="app.log"):
        with open(self.folder / name, "a") as file:
            header = "" if file.tell() else "n\n"
            file.write(header + "".join(f"{self.written + n + 1}\n" for n in range(rows)))
        self.written += rows

    def rotate(self, way, suffix=1):
        old = self.folder / f"app.log.{suffix}"
        if way == "rename":
            self.file.rename(old)
        elif way == "copy":
            shutil.copy(self.file, old)
            os.truncate(self.file, 0)
        else:
            packed = self.folder / f"{old.name}.gz"
            packed.write_bytes(gzip.compress(self.file.read_bytes()))
            os.utime(packed, (0, 0))
            self.file.unlink()

    def start(self):
        return self.work.start("run", "pipeline.yaml", "--checkpoint-interval", "20ms")

    def await_rows(self):
        eventually(lambda: (count_so_far(self.work) or 0) >= self.written)
        self.check()

    def catch_up(self):
        self.work.run("--catch-up")
        self.check()

    def check(self):
        expected = [(n + 1,) for n in range(self.written)]
        assert self.work.rows("FROM records ORDER BY n") == expected


def test_new_and_growing_files_are_followed(work):
    log = Log(work, "*")
    log.start()
    for name in ["a", "b", "a"]:
        log.append(2, name)
        log.await_rows()


def test_a_half_written_line_waits_for_its_end(work):
    source_pipeline(work, "ReadFromJson", path="log", schema="n:INT64", watch=True)
    work.write("log", '{"n": 1}\n{"n": 2')
    assert work.run("--catch-up")["read"] == 1
    work.write("log", '{"n": 1}\n{"n": 23}')
    assert work.run("--catch-up")["read"] == 2
    work.write("log", '{"n": 1}\n{"n": 23}\nbroken\n')
    work.run("--catch-up")
    assert work.rows("FROM records") == [(1,), (23,)]
    assert [letter.position for letter in letters_of(work)] == [3]


def test_a_line_that_stays_unfinished_is_mentioned(work):
    source_pipeline(work, "ReadFromText", path="log", watch=True)
    os.utime(work.write("log", "a\nb"), (0, 0))
    assert (
        "last record of log is unfinished" in work.call("run", "pipeline.yaml", "--catch-up").stderr
    )


@pytest.mark.parametrize("pattern", ["app.log", "app.log*"])
@pytest.mark.parametrize("way", ["rename", "copy", "pack"])
def test_rotation_between_runs_loses_and_repeats_nothing(work, way, pattern):
    log = Log(work, pattern)
    log.append(1000)
    log.catch_up()
    log.append(3)
    log.rotate(way)
    log.append(2000)
    log.catch_up()
    log.catch_up()


@pytest.mark.parametrize("way", ["rename", "copy", "pack"])
def test_rotation_under_a_running_job(work, way):
    log = Log(work, "app.log")
    log.append()
    log.start()
    for turn in range(2):
        log.await_rows()
        log.append()
        log.rotate(way, turn)
        log.append()
    log.await_rows()


def test_the_end_of_a_removed_file_is_still_read(work):
    log = Log(work, "*")
    log.append()
    log.start()
    log.await_rows()
    log.append()
    log.file.unlink()
    log.await_rows()


def test_a_file_replaced_by_a_longer_copy_goes_on_where_it_was(work):
    log = Log(work, "*")
    log.append()
    log.catch_up()
    shutil.copy(log.file, log.folder / ".next")
    log.append(name=".next")
    (log.folder / ".next").replace(log.file)
    log.catch_up()


def test_a_packed_file_is_read_once_it_has_all_arrived(work):
    log = Log(work, "*")
    log.append(5000, ".rows")
    packed = gzip.compress((log.folder / ".rows").read_bytes())
    work.write("logs/rows", packed[:100])
    log.start()
    eventually(lambda: "still be arriving" in (work.path / "job.log").read_text())
    with open(log.folder / "rows", "ab") as file:
        file.write(packed[100:])
    log.await_rows()


def test_an_inferred_schema_cannot_drift(work):
    source_pipeline(work, "ReadFromJson", path="log", watch=True)
    work.write("log", [{"n": 1}])
    work.run("--catch-up")
    work.write("log", [{"n": 1}, {"n": 2.5}])
    assert "n:INT64" in work.refusal("--catch-up")


def test_an_inferred_schema_can_gain_fields(work):
    source_pipeline(work, "ReadFromJson", path="in", watch=True)
    work.write("in/a", [{"n": 1}])
    work.run("--catch-up")
    work.write("in/b", [{"x": "new", "n": 2}])
    work.run("--catch-up")
    assert work.rows("FROM records ORDER BY n") == [(1, None), (2, "new")]


@pytest.mark.parametrize("way", ["in place", "replaced", "with a backup", "removed first"])
def test_a_mended_file_stops_the_job(work, way):
    source_pipeline(work, "ReadFromCsv", path="in", schema="n:INT64", watch=True)
    file = work.write("in/a.csv", "n\n1\nx\n3\n")
    work.run("--catch-up")
    if way == "with a backup":
        file.rename(work.path / "in/a.csv.bak")
    elif way != "in place":
        file.unlink()
    if way == "removed first":
        work.run("--catch-up")
    os.utime(work.write("in/a.csv", "n\n1\n2\n3\n"), (0, 0))
    assert "assume_new" in work.call("run", "pipeline.yaml", "--catch-up", status=1).stderr

    file.unlink()
    work.write("in/mended.csv", "n\n2\n")
    work.run("--catch-up")
    assert work.rows("FROM records ORDER BY n") == [(1,), (2,), (3,)]


def test_new_exports_under_one_name(work):
    source_pipeline(work, "ReadFromJson", path="in", schema="n:INT64", watch=True, assume_new=True)
    for n in range(3):
        work.write("in/export", [{"n": n}])
        work.run("--catch-up")
    assert work.rows("FROM records ORDER BY n") == [(0,), (1,), (2,)]


def test_removed_files_are_forgotten(work):
    source_pipeline(work, "ReadFromJson", path="in", schema="n:INT64", watch=True, assume_new=True)
    for n in range(500):
        work.write(f"in/{n}", [{"n": n}])
    work.run("--catch-up")
    shutil.rmtree(work.path / "in")
    work.run("--catch-up")
    assert (work.path / ".millrace/pipeline/checkpoint").stat().st_size < 4000


def test_a_file_that_is_moved_away_and_back_is_not_read_again(work):
    log = Log(work, "*")
    log.append(2)
    log.catch_up()
    log.file.rename(work.path / "away")
    log.catch_up()
    (work.path / "away").rename(log.file)
    log.append()
    log.catch_up()


@pytest.mark.parametrize("read_first", [True, False])
def test_packing_a_file_in_the_watched_folder_repeats_nothing(work, read_first):
    log = Log(work, "*")
    log.append(20_000)
    if read_first:
        log.catch_up()
    packed = gzip.compress(log.file.read_bytes())
    for size in (0, 20, len(packed) - 100, len(packed)):
        os.utime(work.write("logs/app.log.gz", packed[:size]), (0, 0))
        log.catch_up()
    log.file.unlink()
    log.catch_up()


def test_a_packed_namesake_with_other_records_is_read(work):
    log = Log(work, "*")
    log.append()
    log.append(name=".other")
    packed = gzip.compress((log.folder / ".other").read_bytes())
    os.utime(work.write("logs/app.log.gz", packed), (0, 0))
    log.catch_up()


def test_the_path_can_widen_but_not_move(work):
    def watch(path):
        source_pipeline(work, "ReadFromJson", path=path, schema="n:INT64", watch=True)

    work.write("eu/a.json", [{"n": 1}])
    work.write("us/a.json", [{"n": 2}])
    watch("eu/*.json")
    work.run("--catch-up")
    watch("us/*.json")
    refusal = work.refusal("--catch-up")
    assert "eu/a.json" in refusal and "--state" in refusal
    watch("*/a.json")
    work.run("--catch-up")
    assert work.rows("FROM records ORDER BY n") == [(1,), (2,)]


@pytest.mark.parametrize("running", [True, False])
def test_a_drain_reads_a_last_line_without_an_end(work, running):
    log = Log(work, "*")
    log.append()
    if running:
        log.start()
        log.await_rows()
    else:
        log.catch_up()
    log.append(2)
    work.write("logs/unended", "n\r\n4")
    work.write("logs/header", "n")
    log.written += 1
    work.call("drain", "--pipeline", "pipeline.yaml")
    log.check()


def test_random_writes_rotations_and_kills(work):
    dice = random.Random(1)
    log = Log(work, "app.log*")
    for turn in range(8):
        job = log.start()
        for burst in range(3):
            log.append(dice.randrange(1, 20_000))
            if dice.random() < 0.5:
                log.rotate("rename", f"{turn}-{burst}")
            count_so_far(work)
        job.kill()
        job.wait()
    log.catch_up()
