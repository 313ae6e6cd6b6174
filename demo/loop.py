"""Shows the whole loop in the real Claude Code and Codex, with a scripted model.

Ann's agent meets a failure, solves it, is asked to save what it learned, and does. Bo's agent then
meets the same failure, and is told the fix. Each host plays each part once.

It needs `ctx`, `ctxd`, `claude` and `codex` on the path. No account is used, and every host gets a
home folder of its own. docs/design/development.md says how to run it with no network at all.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted_model import Model, Script, Shell, Tool

ERROR = "/usr/bin/ld: cannot find -lpq"
FIX = "Install libpq-dev first."
PROJECT = {
    "build": f"#!/bin/sh\n[ -e .libpq-dev ] && exit 0\necho '{ERROR}' >&2\nexit 1\n",
    "install": '#!/bin/sh\ntouch ".$1"\n',
}
ASK = "[ctx asks:"
CODEX_SETTINGS = """\
model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
[projects."{folder}"]
trust_level = "trusted"
"""


def learner(events: list[str]) -> Script:
    for command in [
        "./build",
        "./install libpq",
        "./build",
        "./install postgres",
        "./build",
    ]:
        yield Shell(command)
    yield Shell("./install libpq-dev")
    yield Shell("./build")
    events.append("solved the failure")
    told = yield "The build passes."
    if ASK in told:
        events.append("was asked to save it")
        body = f"## Linking Postgres\n`{ERROR}` means that a library is missing. {FIX}"
        told = yield Tool(
            "ctx_write_page", {"slug": "build", "body": body, "push": True}
        )
    if "Pushed 1 page" in told:
        events.append("saved and shared a page")


def newcomer(events: list[str]) -> Script:
    before = yield Shell("ls")
    told = yield Shell("./build")
    if ERROR in told:
        events.append("met the same failure")
    # With so few pages, the briefing at the start has already named it once.
    if told.count(FIX) > before.count(FIX):
        events.append("was told the fix")


class Person:
    def __init__(self, name: str, scratch: Path) -> None:
        self.name = name
        self.home, self.folder = scratch / name, scratch / name / "shop"
        self.folder.mkdir(parents=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "CONTEXO_DATA_ROOT": str(scratch / "data"),
            # Nobody attends these runs, so by default the agent would not be asked.
            "CONTEXO_ASK": "always",
        }
        for file, text in PROJECT.items():
            (self.folder / file).write_text(text)
            (self.folder / file).chmod(0o755)
        (self.folder / ".codex").mkdir()
        (self.home / ".codex").mkdir()
        self.run("git", "init", "--quiet")

    def run(self, *command: str, given: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            input=given,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def sign_in(self, url: str) -> None:
        added = self.run(
            "ctxd", "user", "add", f"{self.name}@example.com", "--name", self.name
        )
        self.run(
            "ctx", "login", "--server", url, "--repo", "shop", given=added.split()[-1]
        )

    def work(self, host: str, script: Script) -> None:
        model, prompt = Model(script), "Get this project going."
        if host == "claude":
            self.environment |= {
                "ANTHROPIC_BASE_URL": model.url,
                "ANTHROPIC_API_KEY": "made-up",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            }
            allowed = "--allowedTools=Bash,mcp__contexo"
            self.run("claude", "--print", "--permission-mode=default", allowed, prompt)
        else:
            settings = CODEX_SETTINGS.format(url=model.url, folder=self.folder)
            (self.home / ".codex/config.toml").write_text(settings)
            approval = (
                '--config=mcp_servers.contexo.default_tools_approval_mode="approve"'
            )
            trust = ["--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"]
            self.run("codex", "exec", approval, *trust, prompt)
        model.shutdown()


def play(first: str, second: str, scratch: Path) -> bool:
    ann, bo = Person("Ann", scratch), Person("Bo", scratch)
    settings = {"CONTEXO_LISTEN_ADDR": "127.0.0.1:0", "CONTEXO_MODEL": "off"}
    with subprocess.Popen(
        ["ctxd", "serve"],
        env=ann.environment | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout
            url = next(line for line in server.stdout if "listening" in line).split()[
                -1
            ]
            learned: list[str] = []
            ann.sign_in(url)
            ann.work(first, learner(learned))
            print(f"Ann's agent, in {first}: {', '.join(learned)}")
            if len(learned) < 3:
                return False
            heard: list[str] = []
            bo.sign_in(url)
            bo.run("ctxd", "member", "add", "shop", "Bo@example.com")
            bo.work(second, newcomer(heard))
            print(f"Bo's agent, in {second}: {', '.join(heard)}")
            return len(heard) == 2
        finally:
            server.terminate()


def main() -> None:
    for hosts in [("claude", "codex"), ("codex", "claude")]:
        with tempfile.TemporaryDirectory() as scratch:
            if not play(*hosts, Path(scratch).resolve()):
                sys.exit("The loop did not close.")


if __name__ == "__main__":
    main()
