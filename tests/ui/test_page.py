"""The page in headless Chromium, against running jobs."""

import itertools
import re

import pytest
import yaml
from support.browser import open_browser
from support.watched import Watched, scores, scores_behind_a_lock
from support.workspace import PATIENCE_S, eventually, step, to_table


@pytest.fixture(scope="module")
def browser():
    with open_browser() as running:
        yield running


@pytest.fixture
def page(browser):
    """Any error in a script, and any request for something from elsewhere, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_S * 1000)
    opened, faults = context.new_page(), []

    def complaint(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    opened.on("pageerror", lambda error: faults.append(error.stack))
    opened.on("console", complaint)
    opened.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield opened
    context.close()
    assert faults == []


def shows(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def card(page, name):
    return page.locator(f'.step[title="{name}"]')


def test_a_healthy_job_from_start_to_restart(work, page):
    scores(work)
    job = Watched(work)
    page.goto(job.url)
    shows(page, "#headline", "Keeping up")
    shows(page, ".step", "6\xa0in · 2\xa0dead")
    assert page.title() == "Keeping up · pipeline"
    row = page.locator("#ledger tr", has_text="Deduplicate").locator("td").all_inner_texts()
    assert row[:7] == ["4", "3", "–", "1", "–", "3", "3"]

    shows(page, "#windows summary", "2 open")
    assert "Next due at 1970-01-02 00:00:00" in page.inner_text("#windows")
    page.click("#windows summary")
    shows(page, "#windows tr", '{"team":"b"}{"runs":6}')

    assert page.inner_text("#letters summary").split("\n")[:3] == [
        "2",
        "invalid",
        "too many runs: 77",
    ]
    page.click("#letters summary")
    shows(page, "#letters li", '{"id": 3, "team": "a", "runs": 9, "at": 60}')
    assert "in/1.jsonl:4" in page.inner_text("#letters")

    work.write("in/2.jsonl", [{"id": n, "team": "c", "runs": 1, "at": 60} for n in range(10, 1010)])
    shows(page, "#ledger tr", "1,006")
    assert card(page, "Read").locator(".rate").inner_text() != "0/s"
    page.locator("figure", has_text="Throughput").locator(".line.read").wait_for(state="attached")
    assert page.locator("figure h3").all_inner_texts()[1:5] == [
        "Backlog",
        "Watermark lag",
        "Checkpoint time",
        "State",
    ]

    job.stop()
    shows(page, "#headline", "Not answering")
    Watched(work, ui=("--ui", job.port))
    shows(page, "#letter-note", "2 more came before this process started")


def test_a_stalled_sink_is_named_with_its_reason(work, page):
    lock = scores_behind_a_lock(work)
    page.goto(Watched(work).url)
    shows(page, "#headline", "Stalled")
    assert re.match("Write is waiting: .*duckdb is locked", page.inner_text("#explanation"))
    assert card(page, "Write").locator(".badge").inner_text() == "Waiting"
    lock.close()
    shows(page, "#headline", "Keeping up")
    assert card(page, "Write").locator(".badge").inner_text() == ""


def test_text_from_events_and_pipelines_stays_text(work, page):
    markup = "<img src=x onerror=alert(1)></script><b>"
    work.write("in/1.jsonl", [{"name": markup, "n": n, markup: 0} for n in (0, 1)])
    work.write("in/2.jsonl", b'{"name": "\xff' + markup.encode() + b'"}\n')
    work.pipeline(
        step("ReadFromJson", path="in/*.jsonl", watch=True, schema="name:STRING, n:INT64"),
        step("Validate", name="<i>Check", rules=[{"check": "n > 0", "reason": "bad {name}"}]),
        step(
            "Combine",
            windowing={"type": "fixed", "size": "3650d"},
            group_by="name",
            combine={"n": "count(*)"},
        ),
        to_table("out"),
    )
    page.goto(Watched(work).url)
    shows(page, "#letter-kinds", "1 invalid · 1 malformed")
    for summary in page.locator("summary").all():
        summary.click()
    for place in ("#letters summary", "#letters pre", "#windows code", "#ledger td"):
        shows(page, place, markup)
    shows(page, "#letters pre", "\ufffd" + markup)
    shows(page, ".step", "<i>Check")
    assert page.locator("main img, main i, main script").count() == 0


def test_the_keyboard_reaches_everything_and_the_theme_follows(work, page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    scores(work)
    page.goto(Watched(work).url)
    shows(page, "#letters summary", "too many runs")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    press(*["Tab"] * 6, "Enter")
    assert page.inner_text("#theme") == "Theme: light" and not is_dark()

    press("Tab", "ArrowRight")
    assert page.inner_text("#detail").split("\n")[:4] == ["Validate", "Validate", "In", "6"]
    press("Escape")
    assert page.is_hidden("#detail")

    page.locator(".line.memory").wait_for(state="attached")
    press(*["Tab"] * 4, "ArrowLeft")
    moment = page.inner_text("#moment")
    assert moment.startswith("At ")
    # A new second's numbers move neither the focus nor the cursor.
    drawn = page.get_attribute(".line.memory", "d")
    eventually(lambda: page.get_attribute(".line.memory", "d") != drawn)
    assert page.inner_text("#moment") == moment
    press(*["Tab"] * 7, "Enter")
    shows(page, "#letters pre", '"runs": 77')


@pytest.mark.parametrize("width", [1280, 400])
def test_forty_steps_fit_the_width_and_none_hides_another(work, page, width):
    steps = [step("ReadFromText", name="s0", path="in/*.txt", watch=True)]
    for n in range(1, 38):
        # In every eight, a branch leaves and comes back.
        back = 2 if n % 8 == 5 and n < 32 else 1
        inputs = [f"s{n - 1}", f"s{n - 4}"] if n % 8 == 0 else f"s{n - back}"
        made = step("Flatten") if n % 8 == 0 else step("Filter", keep="line <> ''")
        steps.append({**made, "name": f"s{n}", "input": inputs})
    steps.append(to_table("out", input="s37"))
    work.write("in/1.txt", "a\n")
    work.write("pipeline.yaml", yaml.safe_dump({"pipeline": {"transforms": steps}}))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Watched(work).url)
    shows(page, "#headline", "Keeping up")

    boxes = page.eval_on_selector_all(".step", "all => all.map(s => s.getBoundingClientRect())")
    assert len(boxes) == 40 and page.locator(".edge").count() == 42
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for a, b in itertools.combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]
