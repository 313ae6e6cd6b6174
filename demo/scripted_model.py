"""A model that follows a script, behind the two APIs that Claude Code and Codex speak."""

import json
import threading
import uuid
from collections.abc import Generator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Shell:
    command: str


@dataclass
class Tool:
    name: str
    arguments: Json


# A script yields what the model does, and is sent all that its host has told it so far.
Action = str | Shell | Tool
Script = Generator[Action, str, None]


def for_claude(action: Action) -> list[Json]:
    """The events of one reply of the Messages API."""
    block: Json
    if isinstance(action, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": action}
    else:
        if isinstance(action, Shell):
            name, arguments = "Bash", {"command": action.command}
        else:
            name, arguments = f"mcp__contexo__{action.name}", action.arguments
        block = {"type": "tool_use", "id": uuid.uuid4().hex, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid.uuid4().hex, "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def for_codex(action: Action) -> list[Json]:
    """The events of one reply of the Responses API."""
    item: Json = {"type": "function_call", "call_id": uuid.uuid4().hex}
    if isinstance(action, str):
        content = [{"type": "output_text", "text": action}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(action, Shell):
        item |= {
            "name": "exec_command",
            "arguments": json.dumps({"cmd": action.command}),
        }
    else:
        item |= {"namespace": "mcp__contexo", "name": action.name}
        item |= {"arguments": json.dumps(action.arguments)}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": uuid.uuid4().hex}},
    ]


class Model(HTTPServer):
    """Serves one script on loopback, from its creation until `shutdown`."""

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.has_started = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def act(self, told: str) -> Action:
        try:
            action = self.script.send(told) if self.has_started else next(self.script)
        except StopIteration:
            return "Done."
        self.has_started = True
        return action


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # A request with no tools is a chore of the host's, such as finding a title.
        if not request.get("tools") or "count_tokens" in self.path:
            self.send_error(404)
            return
        is_claude = "messages" in request
        told = json.dumps(request["messages" if is_claude else "input"])
        action = self.server.act(told)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in for_claude(action) if is_claude else for_codex(action):
            self.wfile.write(
                f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            )

    def log_message(self, format: str, *args: object) -> None:
        pass
