"""The deliveries workload on Beam's local Python runner, as a batch. Arguments: INPUT OUTPUT"""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import apache_beam as beam
import orjson
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

FIELDS = (
    "delivery_id",
    "match_id",
    "innings",
    "over",
    "ball",
    "runs_scored",
    "is_wicket",
    "bowler",
    "batter",
    "event_ts",
)


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def parse(line: bytes) -> Iterator[Any]:
    try:
        row = orjson.loads(line)
        key, match, innings, over, ball, runs, wicket, bowler, batter, time = map(
            row.__getitem__, FIELDS
        )
        seconds = datetime.fromisoformat(time).timestamp()
        reason = None if 0 <= runs <= 6 and bowler and batter else "invalid"
    except ValueError, KeyError, TypeError, AttributeError:
        reason = "malformed"
    if reason:
        yield beam.pvalue.TaggedOutput("dead", f"{reason},{quote(line.decode(errors='replace'))}")
        return
    phase = "powerplay" if over <= 6 else "middle" if over <= 15 else "death"
    csv = f"{key},{match},{innings},{over},{ball},{runs},{wicket},{quote(bowler)},{quote(batter)},{time},{phase},{runs >= 4}"
    yield key, (csv, seconds, match, innings, over, runs, int(wicket))


def stamp(row: tuple[Any, ...]) -> Any:
    _, seconds, match, innings, over, runs, wicket = row
    return beam.window.TimestampedValue(((match, innings, over), (1, runs, wicket)), seconds)


def add(counts: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*counts, strict=True))) or (0, 0, 0)


def over_line(over: tuple[Any, Any], window: Any = beam.DoFn.WindowParam) -> str:
    return ",".join(map(str, (window.start.micros // 1000, *over[0], *over[1])))


def main(folder: str, output: str) -> None:
    # By name, since Beam's default would first download Prism, a runner written in Go.
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        parsed = (
            pipeline
            | beam.io.ReadFromText(f"{folder}/*.jsonl", coder=beam.coders.BytesCoder())
            | beam.FlatMap(parse).with_outputs("dead", main="valid")
        )
        rows = (
            parsed.valid
            | beam.GroupByKey()
            | "first" >> beam.MapTuple(lambda _, copies: next(iter(copies)))
        )
        overs = (
            rows
            | beam.Map(stamp)
            | beam.WindowInto(beam.window.FixedWindows(180))
            | beam.CombinePerKey(add)
            | beam.Map(over_line)
        )
        balls = rows | "csv" >> beam.Map(lambda row: row[0])
        for name, lines in (("dead_letters", parsed.dead), ("deliveries", balls), ("overs", overs)):
            lines | name >> beam.io.WriteToText(f"{output}/{name}/part")


if __name__ == "__main__":
    main(*sys.argv[1:])
