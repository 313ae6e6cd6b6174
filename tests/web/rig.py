"""Real programs in a scratch folder, for the walks that go between a terminal and a browser."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, check_output
from typing import IO

from playwright.sync_api import Page, expect


def word_after(stream: IO[str] | None, text: str) -> str:
    """The last word of the next line that has this text."""
    assert stream
    return next(line for line in stream if text in line).split()[-1]


def says(page: Page, text: str) -> None:
    expect(page.locator("main")).to_contain_text(text)


class Waiting:
    """A command that has shown a code, and waits for an answer."""

    def __init__(self, process: Popen[str]) -> None:
        self.process = process
        self.link = word_after(process.stderr, "/device?code=")
        self.code = self.link.split("=")[-1]

    def ends(self, status: int, text: str) -> None:
        assert self.process.stdout and self.process.stderr
        assert self.process.wait(60) == status
        printed = self.process.stdout.read() + self.process.stderr.read()
        assert text in printed, printed


class Rig:
    """The folder of the programs is the first argument on the command line."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.programs = Path(sys.argv[1]).resolve()
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.variables = {"PATH": os.environ["PATH"]}
        self.minutes_ahead = 0
        self.url = ""

    def start(self, *command: str | Path, **variables: str) -> Popen[str]:
        env = {**self.variables, **variables}
        return self.kept(Popen(command, env=env, stdin=PIPE, stdout=PIPE, text=True))

    def kept(self, process: Popen[str]) -> Popen[str]:
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_server(self, **variables: str) -> None:
        """Its clock is one that `let_pass` moves."""
        self.let_pass(0)
        server = self.start(
            self.programs / "ctxd",
            LD_PRELOAD=str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            FAKETIME_TIMESTAMP_FILE=str(self.scratch / "clock"),
            FAKETIME_NO_CACHE="1",
            CONTEXO_DATA_ROOT=str(self.scratch / "data"),
            CONTEXO_LISTEN_ADDR="127.0.0.1:0",
            CONTEXO_MODEL="off",
            CTXD_LOG="warn",
            **variables,
        )
        self.url = word_after(server.stdout, "listening")

    def let_pass(self, minutes: int) -> None:
        self.minutes_ahead += minutes
        (self.scratch / "clock.new").write_text(f"+{self.minutes_ahead}m\n")
        (self.scratch / "clock.new").replace(self.scratch / "clock")

    def found_team(self) -> str:
        """Ann, the administrator, makes the repo acme with one page. Returns her token."""
        token = (self.scratch / "data/admin.token").read_text().strip()
        self.ctx("ann", "login", "--server", self.url, "--repo", "acme", "--token", token)
        (self.scratch / "ann/a.md").write_text("heron\n")
        self.ctx("ann", "import", "a.md")
        return token

    def invite(self) -> str:
        return self.ctx("ann", "invite", "mint").split("ctx join ")[1].split()[0]

    def ctx(self, machine: str, *arguments: str) -> str:
        command, env = self.command(machine, arguments)
        return check_output(command, env=env, stdin=DEVNULL, text=True).strip()

    def wait_for_approval(self, machine: str, *arguments: str) -> Waiting:
        command, env = self.command(machine, (*arguments, "--server", self.url))
        process = Popen(command, env=env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True)
        return Waiting(self.kept(process))

    def command(self, machine: str, arguments: tuple[str, ...]) -> tuple[list[str], dict[str, str]]:
        root = self.scratch / machine
        root.mkdir(exist_ok=True)
        env = {**self.variables, "HOME": f"{root}.home"}
        return [str(self.programs / "ctx"), f"--root={root}", *arguments], env


@contextmanager
def rigged() -> Iterator[Rig]:
    with ExitStack() as stack:
        yield Rig(stack)
    print(f"{Path(sys.argv[0]).name} passed")
