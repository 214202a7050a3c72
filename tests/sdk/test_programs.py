import json
import re
import shlex
import subprocess

import pytest
from support.workspace import BIN, ROOT, eventually, step, to_table


def metronome(work, *args):
    return work.call(*args, program="sdk-metronome")


def saved_beats(work):
    return sorted(int(n) for file in work.path.glob("*.beats") for n in file.read_text().split())


def test_a_drain_ends_a_timer_that_always_sets_itself_and_writes_the_open_window(work):
    job = work.start("--report", "report.json", program="sdk-metronome")
    eventually(lambda: saved_beats(work) == [0, 1, 2])
    state = json.loads(metronome(work, "state", "Tick", "2").stdout)["state"]
    assert (state["last"], state["bars"]) == ([{"key": "number", "value": 2}], [2])
    metronome(work, "drain")
    assert job.wait(30) == 0
    assert work.rows("SELECT beats FROM hours") == [(3,)]
    assert "ticks" in (work.path / "report.json").read_text()


def test_a_users_source_and_sink_see_each_element_once_through_kills(work):
    flags = ["--beats", 200_000, "--checkpoint-interval", "5ms"]
    for threads in (1, 3, 2):
        before = len(list(work.path.glob("*.beats")))
        job = work.start(*flags, "--threads", threads, program="sdk-metronome")
        eventually(lambda: len(list(work.path.glob("*.beats"))) > min(before, 100))  # noqa: B023
        job.kill()
        job.wait()
    metronome(work, *flags, "--catch-up")
    assert saved_beats(work) == list(range(200_000))


def test_a_users_sink_that_is_down_makes_the_job_wait(work):
    down = work.write("down", "")
    job = work.start("--catch-up", program="sdk-metronome")
    eventually(lambda: "the archive is down" in (work.path / "job.log").read_text())
    down.unlink()
    assert job.wait(30) == 0
    assert saved_beats(work) == [0, 1, 2]


def test_word_count(work):
    done = work.call(program="example-word-count", input="to be or\nnot to be\n")
    counts = {row["word"]: row["count"] for row in map(json.loads, done.stdout.splitlines())}
    assert counts == {"to": 2, "be": 2, "or": 1, "not": 1}


def masking(work, payments, **config):
    work.pipeline(step("Create", elements=payments), step("MaskCards", **config), to_table("paid"))


def test_a_cpp_step_runs_in_a_pipeline_file(work):
    masking(work, [{"cents": 5, "card": "12345x"}, {"cents": 6, "card": "1"}], keep=2)
    work.run(program="example-custom-step")
    assert work.rows("FROM paid") == [("****5x", 5)]
    assert work.rows("SELECT step, reason FROM dead_letters") == [
        ("MaskCards", "the card is too short")
    ]


@pytest.mark.parametrize(
    ("payment", "config", "words"),
    [
        ({"cents": 5, "card": "x"}, {"kep": 2}, "Did you mean `keep`"),
        ({"cents": 5, "card": "x"}, {"keep": -1}, "`keep` is -1"),
        ({"cents": 5, "card": 1}, {}, "`card` is INT64"),
    ],
)
def test_a_cpp_step_is_checked_like_any_other(work, payment, config, words):
    masking(work, [payment], **config)
    refusal = work.call("check", "pipeline.yaml", program="example-custom-step", status=2).stderr
    assert words in refusal
    assert "pipeline.yaml:" in refusal


def test_each_mistake_gives_one_readable_compile_error():
    source = ROOT / "tests/sdk/rejected/mistakes.cc"
    commands = json.loads((BIN.parent / "compile_commands.json").read_text())
    example = next(each for each in commands if "/word-count/" in each["file"])
    compiler = shlex.split(example["command"].split(" -o ")[0])
    done = subprocess.run([*compiler, "-fsyntax-only", source], capture_output=True, text=True)
    errors = re.findall(r" error: (.*)", done.stderr)
    expected = re.findall(r"; +// (.*)", source.read_text())
    assert len(errors) == len(expected), done.stderr
    for words in expected:
        assert any(words in error for error in errors), words


def test_the_manuals_code_is_code_that_is_built():
    def squeezed(code):
        return " ".join(code.split())

    files = [*ROOT.glob("examples/*/*.cc"), *ROOT.glob("examples/*/*.h")]
    built = [squeezed(file.read_text()) for file in [*files, *ROOT.glob("tests/sdk/**/*.cc")]]
    blocks = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/sdk.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        assert any(squeezed(block) in code for code in built), block
