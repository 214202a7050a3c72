"""Who may see the page, and what it lets them do. Nothing here listens beyond loopback."""

import base64
import os
import socket
import stat
from pathlib import Path

import pytest
from support.streaming import Running
from support.watched import Watched, scores

TOKEN = "correct horse battery staple"
WITH_TOKEN = {**os.environ, "MILLRACE_UI_TOKEN": TOKEN}
PATHS = ["/", "/main.js", "/api/plan", "/api/view", "/api/windows?of=Combine", "/metrics"]


@pytest.fixture
def unbuildable(work):
    """It is refused after the flags are read and before anything listens, whatever they say."""
    work.pipeline({"type": "NoSuchStep"})
    return work


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "192.0.2.1", "[::ffff:192.0.2.1]:0"])
def test_an_address_beyond_loopback_needs_a_token(unbuildable, address):
    def refusal(**options):
        return unbuildable.call("run", "pipeline.yaml", "--ui", address, status=2, **options).stderr

    assert "needs a token. Set MILLRACE_UI_TOKEN" in refusal()
    assert "NoSuchStep" in refusal(env=WITH_TOKEN)
    weak = refusal(env={**os.environ, "MILLRACE_UI_TOKEN": "hunter2"})
    assert "at least 16 characters" in weak and "hunter2" not in weak


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("db.invalid:80", "is not an address"),
        ("127.0.0.1:65536", "is not a port"),
        ("localhost:", "is not a port"),
        *((fine, "NoSuchStep") for fine in (":8080", "localhost", "[::1]:8080", "127.0.0.2")),
    ],
)
def test_an_address_is_checked_before_the_pipeline(unbuildable, address, words):
    assert words in unbuildable.refusal("--ui", address)


def test_without_a_token_it_answers_only_to_loopback_names_and_changes_nothing(work):
    scores(work)
    job = Watched(work)
    job.until_metric("records_read_total", lambda read: read == 6)
    for host in ("localhost:9000", "LOCALHOST", "[::1]:80", "127.0.0.1"):
        assert job.get("/metrics", Host=host).status == 200
    for host in ("rebound.invalid", "localhost.invalid", "127.0.0.1.invalid:80", "0.0.0.0", ""):
        assert {job.get(path, Host=host).status for path in [*PATHS, "/healthz"]} == {403}
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert job.get("/api/view", method=method).status == 405
    assert job.get("/../pipeline.yaml").status == 404
    assert "default-src 'none'" in job.get("/").getheader("Content-Security-Policy")

    # What does change a job goes through this.
    mode = (work.path / ".millrace/pipeline/socket").stat().st_mode
    assert stat.S_ISSOCK(mode) and stat.S_IMODE(mode) == 0o600


def test_a_token_guards_everything_but_health(work):
    scores(work)
    job = Watched(work, env=WITH_TOKEN)
    job.until(lambda: job.get("/healthz").status == 200)
    login = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for right in (f"Bearer {TOKEN}", f"Basic {login}"):
        assert job.get("/metrics", Authorization=right, Host="job.invalid").status == 200
    for wrong in ("", "Bearer", "Basic *", TOKEN, f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}"):
        assert {job.get(path, Authorization=wrong).status for path in PATHS} == {401}
    assert TOKEN not in job.get("/api/plan", Authorization=f"Bearer {TOKEN}").text
    job.stop()
    assert TOKEN not in job.log()


def test_two_jobs_never_share_a_port(work):
    scores(work)
    first = Watched(work, ui=["--ui"])
    second = Watched(work, "--state", "second", ui=["--ui"])
    assert first.port != second.port
    taken = work.refusal("--state", "third", "--ui", first.port)
    assert f"cannot listen on 127.0.0.1:{first.port}: Address already in use" in taken


def test_a_client_that_says_nothing_does_not_keep_the_job_from_stopping(work):
    scores(work)
    job = Watched(work)
    with socket.create_connection(("127.0.0.1", job.port)) as silent:
        silent.sendall(b"GET / HTTP/1.1\r\n")
        assert job.stop()["phase"] == "stopped"


def test_a_job_without_the_flag_loads_none_of_it(work):
    scores(work)
    job = Running(work)
    job.until_read(6)
    loaded = Path(f"/proc/{job.process.pid}/maps").read_text()
    assert "libmillrace-ui" not in loaded and "prometheus-cpp" not in loaded
