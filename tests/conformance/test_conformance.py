"""Runs the YAML tests and examples of the apache-beam package on Millrace: `make conformance`."""

import functools
import re

import pytest
from conformance import suite
from conformance.beam_package import VERSION, RealBeam
from conformance.expected import NOT_RUN, OUTCOMES, SAME_ROWS, SUITES
from support.workspace import ROOT, step

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def real_beam():
    with RealBeam() as beam:
        yield beam


@pytest.fixture(scope="module")
def outcomes_in(real_beam, pubsub):
    with suite.standing_in(real_beam, pubsub):
        yield functools.cache(suite.outcomes_in)


@pytest.mark.parametrize("name", SUITES)
def test_each_gives_beams_rows_or_differs_as_listed(outcomes_in, name):
    outcomes = outcomes_in(name)
    cases = (case for cases in OUTCOMES.values() for case in cases if case.suite == name)
    listed = {test: case.words for case in cases for test in case.tests.split()}
    assert outcomes and listed.keys() <= outcomes.keys()
    surprises = [
        f"{test}: {outcome or 'it passes'}"
        for test, outcome in outcomes.items()
        if not re.search(listed.get(test, r"\A\Z"), outcome, re.DOTALL)
    ]
    assert not surprises, "\n".join(surprises)


def test_no_file_is_left_out_unseen():
    folder = suite.tests_folder()
    files = [*folder.glob("*_test.py"), *folder.glob("docs/*.md")]
    assert {str(file.relative_to(folder)) for file in files} == {*SUITES, *NOT_RUN}


def test_each_of_beams_transforms_is_here_or_refused_by_name(work, real_beam):
    ours = set(re.findall(r"\w+", work.call("steps").stdout))
    for name in real_beam.transforms - ours:
        work.pipeline(step(name))
        assert f"lacks Beam's {name}. " in work.refusal()


def test_the_manual_gives_the_counts(outcomes_in):
    page = (ROOT / "docs/beam.md").read_text().partition("## Conformance")[2]
    rows = re.findall(r"(?m)^\| (\d+) \| (.*?) \|", page)
    outcomes = [outcome for name in SUITES for outcome in outcomes_in(name).values()]
    counts = {SAME_ROWS: outcomes.count("")} | {
        words: sum(len(case.tests.split()) for case in cases) for words, cases in OUTCOMES.items()
    }
    given = {words: int(n) for words in counts for n, row in rows if row.startswith(words)}
    assert given == counts and len(rows) == len(counts)
    assert f"Beam {VERSION}" in page and f"{len(outcomes)} pipelines" in page
