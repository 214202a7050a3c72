"""Completion in the shells that few machines have. tests/cli tries bash."""

import os
import pty
import select

import pytest
from services.server import Tool, run
from support.workspace import BIN, PATIENCE_S

VARIABLES = {"PATH": f"{BIN}{os.pathsep}{os.defpath}", "TERM": "dumb"}
each_line = pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("millrace ste", "steps"),
        ("millrace run --prev", "--preview"),
        ("millrace init --template kafka-to-d", "kafka-to-duckdb"),
        ("millrace run over", "overs.yaml"),
    ],
)


class Shells(Tool):
    name = "shells"
    packages = ("fish=4", "zsh=5")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "overs.yaml").touch()
    return tmp_path


@each_line
def test_fish(folder, typed, word):
    script = "millrace completions fish | source; complete --do-complete $argv[1]"
    fish = (Shells.install() / "bin/fish", "--no-config", "--command", script, typed)
    offers = run(*fish, cwd=folder, env=VARIABLES | {"HOME": folder})
    assert [offer.split("\t")[0] for offer in offers.splitlines()] == [word]


@each_line
def test_zsh(folder, typed, word):
    """Presses the tab key, and has the line that results printed in brackets."""
    (folder / ".zshrc").write_text(
        "autoload compinit; compinit -D -u; source <(millrace completions zsh)\n"
        "show() { print -r -- \"[$BUFFER]\"; exit }; zle -N show; bindkey '^B' show\n"
    )
    zsh = Shells.install() / "bin/zsh"
    child, terminal = pty.fork()
    if child == 0:
        os.chdir(folder)
        os.execve(zsh, [zsh, "--no-globalrcs"], VARIABLES | {"HOME": str(folder), "PS1": "ready>"})

    def read_until(end):
        shown = ""
        while end not in shown:
            assert select.select([terminal], [], [], PATIENCE_S)[0], shown
            shown += os.read(terminal, 4096).decode()
        return shown

    read_until("ready>")
    os.write(terminal, f"{typed}\t\x02".encode())
    assert f"[{typed.rpartition(' ')[0]} {word} ]" in read_until("]\r\n")
    os.close(terminal)
    os.waitpid(child, 0)
