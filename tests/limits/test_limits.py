"""Input that would take all of a machine gets a clear answer, under caps on memory and time."""

import gzip
import json
import resource

import pytest
from support.reading import source_pipeline
from support.workspace import eventually, step, to_table

MIB = 1 << 20
MOST_MEMORY = 768 * MIB
# Of the processor, so that a busy machine changes nothing.
MOST_SECONDS = 20


def cap_time():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def peak_memory(job):
    with open(f"/proc/{job.pid}/status") as status:
        return sum(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM:"))


def run_capped(work, *flags, status):
    """Runs pipeline.yaml, and returns what it said."""
    flags += ("--threads", "2", "--memory", "256MiB")
    job = work.start("run", "pipeline.yaml", *flags, preexec_fn=cap_time)

    def has_ended():
        assert peak_memory(job) < MOST_MEMORY
        return job.poll() is not None

    eventually(has_ended)
    told = (work.path / "job.log").read_text()
    assert job.returncode == status, told
    return told


def multiplying(first, following):
    levels = (f"l{n + 1}: &l{n + 1} {following.replace('*', f'*l{n}')}\n" for n in range(40))
    return f"l0: &l0 {first}\n" + "".join(levels)


def computing(expression):
    return f"""\
        pipeline:
          type: chain
          transforms:
            - {{type: Create, config: {{elements: [1]}}}}
            - {{type: Filter, config: {{keep: {expression}}}}}
        """


PIPELINES = {
    "aliases": (lambda: multiplying("x", "[*, *, *, *]"), "aliases written out"),
    "merges": (lambda: multiplying("{a: x}", "{<<: [*, *]}"), "aliases written out"),
    "nesting": (lambda: "pipeline: " + "[" * 400_000 + "]" * 400_000, "300 deep"),
    "size": (lambda: "#" * (2 * MIB), "larger than 1 MiB"),
    "steps": (lambda: "pipeline: [" + "{type: Flatten}," * 1001 + "]", "1,000 steps"),
    "brackets": (lambda: computing("(" * 20_000 + "true" + ")" * 20_000), "nested too deep"),
    "template's text": (lambda: "{{ '[' * 10 ** 7 }}", "larger than 1 MiB"),
    "template's memory": (lambda: "{{ 'a' * 10 ** 9 }}", "512 MiB of memory"),
    "template's loops": (
        lambda: "{% for n in range(99999) %}" * 3 + "{% endfor %}" * 3,
        "takes over 5 s",
    ),
    "terms": (lambda: computing("1" + "+1" * 20_000 + " > 0"), "nested too deep"),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_past_a_limit_is_refused(work, name):
    text, words = PIPELINES[name]
    work.write("pipeline.yaml", text())
    assert words in run_capped(work, status=2)


def doubling_references():
    twice = {
        f"d{n}": {"properties": dict.fromkeys("ab", {"$ref": f"#/d{n + 1}"})} for n in range(40)
    }
    return {"$ref": "#/d0", **twice, "d40": {"type": "string"}}


SCHEMAS = {
    "nesting": (lambda: "a:" + "ARRAY<" * 50_000 + "INT64" + ">" * 50_000, "128 deep"),
    "fields": (lambda: ",".join(f"f{n}" for n in range(10_001)), "more than 10000 fields"),
    "references": (doubling_references, "more than 10000 fields"),
}


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_past_a_limit_is_refused(work, name):
    schema, words = SCHEMAS[name]
    work.write("in", "")
    source_pipeline(work, "ReadFromJson", path="in", schema=schema())
    assert words in run_capped(work, status=2)


@pytest.mark.parametrize(
    ("windowing", "words"),
    [
        ({"type": "sliding", "size": "1d", "period": "1s"}, "86,400 windows"),
        ({"type": "sliding", "size": "36500d", "period": "1us"}, "Use a longer `period`"),
        ({"type": "sliding", "size": "1s", "period": "0.1us"}, "longer than zero"),
        ({"type": "fixed", "size": "1e300d"}, "100 years"),
        ({"type": "fixed", "size": "nan"}, "not a duration"),
        ({"type": "sessions", "gap": "-1s"}, "not a duration"),
        ({"type": "fixed", "size": "1s", "allowed_lateness": "99999d"}, "100 years"),
        ({"type": "calendar_days", "time_zone": "UTC", "days": 2**40}, "`days`"),
        ({"type": "global", "trigger": {"first": ["1s"] * 10_000}}, "at most 100 parts"),
    ],
)
def test_absurd_windows_are_refused(work, windowing, words):
    work.pipeline(
        step("Create", elements=[1]), step("WindowInto", windowing=windowing), to_table("records")
    )
    assert words in run_capped(work, status=2)


@pytest.mark.long
def test_windows_that_outgrow_memory_within_one_batch_move_to_disk(work):
    work.write("in", [{"k": k, "t": 1774000800} for k in range(5000)])
    sliding = {"type": "sliding", "size": "1000s", "period": "1s"}
    source = {
        "schema": "k:INT64, t:TIMESTAMP",
        "event_time": {"field": "t", "max_delay": "1h"},
        "watch": True,
    }
    work.pipeline(
        step("ReadFromJson", path="in", **source),
        step("Combine", name="Count", windowing=sliding, group_by="k", combine={"n": "count(*)"}),
        to_table("records"),
    )
    run_capped(work, "--catch-up", "--report", "report.json", status=0)
    assert (
        json.loads((work.path / "report.json").read_text())["steps"]["Count"]["held"] >= 5_000_000
    )


def zstd_of_one_byte(byte, blocks):
    """Each block of four bytes stands for 128 KiB."""
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + byte
    return b"\x28\xb5\x2f\xfd\x00\x58" + block * blocks + b"\x01\x00\x00"


def many_names():
    return b"{" + b",".join(b'"k%d":1' % n for n in range(500_000)) + b"}\n"


FILES = {
    "a terabyte of zstd": ("Json", lambda: zstd_of_one_byte(b"a", 8 * MIB), 1, "compression bomb"),
    "blank gzip": ("Json", lambda: gzip.compress(b"\n" * MIB) * 10_000, 1, "compression bomb"),
    "an endless value": ("Json", lambda: b"[\n {" + b'"a":[' * 8 * MIB, 1, "is never closed"),
    "columns": ("Csv", lambda: b"a," * (6 * MIB) + b"a\n1\n", 1, "more than 20,000 columns"),
    "a header": ("Csv", lambda: b"," * (12 * MIB) + b"a\n1\n", 1, "no header ends in the first"),
    "names": ("Json", many_names, 2, "more than 10000 fields"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_stops_the_job(work, name):
    kind, content, status, words = FILES[name]
    work.write("in", content())
    # Whatever inference meets is a fault of the pipeline.
    source_pipeline(work, f"ReadFrom{kind}", path="in", schema="a" if status == 1 else None)
    assert words in run_capped(work, status=status)


def sparse_items():
    wide = ",".join(f'"f{n}":1' for n in range(200))
    return b'{"a":1,"items":[{%s}%s]}' % (wide.encode(), b",{}" * 300_000)


RECORDS = {
    "size": ("Json", lambda: b'{"a":"%s"}' % (b"x" * (100 * MIB)), "longer than 16 MiB"),
    "nesting": ("Json", lambda: b'{"a":' * MIB + b"1" + b"}" * MIB, "128 deep"),
    "sparse items": ("Json", sparse_items, "more than 8,388,608 values"),
    "cells": ("Csv", lambda: b"," * (15 * MIB) + b"1", "fields where 1 are expected"),
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_past_a_limit_costs_only_itself(work, name):
    kind, record, words = RECORDS[name]
    header, good = (b"a\n", b"7\n") if kind == "Csv" else (b"", b'{"a":7}\n')
    work.write("in", header + good * 40 + record() + b"\n" + good)
    source_pipeline(work, f"ReadFrom{kind}", path="in")
    run_capped(work, status=0)
    assert work.rows("SELECT a, count(*) FROM records GROUP BY a") == [(7, 41)]
    ((position, reason),) = work.rows("SELECT position, reason FROM dead_letters")
    assert position == 41 + len(header.split())
    assert words in reason


def read_parquet(work, query):
    work.call("sql", ":memory:", f"COPY ({query}) TO 'in.parquet' (COMPRESSION zstd)")
    work.pipeline(
        step("ReadFromParquet", path="in.parquet"),
        step("MapToFields", fields={"n": "n", "size": "strlen(s)"}),
        to_table("records"),
    )


def test_parquet_that_repeats_a_long_value_is_read_a_few_rows_at_a_time(work):
    read_parquet(work, "SELECT range AS n, repeat('x', 100000) AS s FROM range(12000)")
    run_capped(work, status=0)
    assert work.rows("FROM records") == [(n, 100_000) for n in range(12_000)]


def test_a_parquet_page_past_the_limit_stops_the_job(work):
    read_parquet(work, f"SELECT 1 AS n, repeat('x', {257 * MIB}) AS s")
    assert "unpacks to more than 256 MiB" in run_capped(work, status=1)
