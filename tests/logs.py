"""Writes small logs in real formats."""

import json
from pathlib import Path

from ctxcore import load

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_sessions"


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def texts(thread, call):
    return [stay.block.text for stay in thread.window(call)]


def prose(seed, lines=40):
    return "\n".join(f"{seed} row {n}: the parcel left depot {n * 7} on time" for n in range(lines))


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool_turn(call_id, result, name="read_file", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments or {"path": f"{call_id}.py"})}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def chat(*messages, **body):
    return load(json.dumps({"model": "gpt-4o", "messages": messages} | body).encode())


class Log:
    def __init__(self):
        self.rows = []

    def bytes(self):
        return jsonl(self.rows)

    def session(self):
        return load(self.bytes())

    def thread(self):
        return self.session().threads[0]


class ClaudeLog(Log):
    """Each row hangs from the one before, unless `parent` says otherwise."""

    tip = None

    def row(self, kind, parent=..., **fields):
        uuid = f"u{len(self.rows) + 1}"
        parent = self.tip if parent is ... else parent
        self.rows.append(
            {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s"} | fields
        )
        self.tip = uuid
        return uuid

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def reply(self, part, id=None, usage=None, model="claude-sonnet-4-5", **fields):
        part = {"type": "text", "text": part} if isinstance(part, str) else part
        message = {
            "id": id or f"m{len(self.rows)}",
            "model": model,
            "content": [part],
            "usage": usage,
        }
        return self.row("assistant", message=message, **fields)

    def use(self, tool_id, name="Read", **fields):
        part = {"type": "tool_use", "id": tool_id, "name": name, "input": {"file_path": tool_id}}
        return self.reply(part, **fields)

    def result(self, tool_id, text, **fields):
        return self.user(
            [{"type": "tool_result", "tool_use_id": tool_id, "content": text}], **fields
        )

    def compact(self, summary, logical=..., **metadata):
        self.row(
            "system",
            parent=None,
            subtype="compact_boundary",
            logicalParentUuid=self.tip if logical is ... else logical,
            compactMetadata={"trigger": "auto"} | metadata,
        )
        return self.user(summary, isCompactSummary=True)

    def queue(self, operation, content=None):
        self.rows.append({"type": "queue-operation", "operation": operation, "content": content})


class CodexLog(Log):
    def __init__(self, prompt="You edit code."):
        super().__init__()
        self.total = 0
        self.row("session_meta", base_instructions={"text": prompt})
        self.row("turn_context", model="gpt-5", truncation_policy={"mode": "tokens", "limit": 100})

    def row(self, kind, **payload):
        self.rows.append({"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload})

    @staticmethod
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    def say(self, role, text):
        self.row("response_item", **self.message(role, text))

    def call(self, call_id):
        self.row(
            "response_item", type="function_call", name="shell", arguments="{}", call_id=call_id
        )

    def output(self, call_id, text):
        self.row("response_item", type="function_call_output", call_id=call_id, output=text)

    def count(self, tokens):
        self.total += tokens
        info = {
            "last_token_usage": {"input_tokens": tokens, "cached_input_tokens": tokens // 2},
            "total_token_usage": {"input_tokens": self.total},
            "model_context_window": 50_000,
        }
        self.row("event_msg", type="token_count", info=info)
