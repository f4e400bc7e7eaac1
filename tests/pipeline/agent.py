"""Drives a manager as an agent would, and checks a request as each API does."""

import json
import re

from openai.types.chat import ChatCompletionMessageParam
from pydantic import TypeAdapter

from ctxcore import ContextManager, Policy
from tests.logs import assistant, prose, tool_turn, user

IMAGE = {"type": "image", "source": {"type": "url", "url": "https://example.invalid/a.png"}}
_OPENAI_MESSAGE = TypeAdapter(ChatCompletionMessageParam)


def small(window=2_000, **fields):
    return Policy(window_tokens=window, output_share=0.0, **fields)


def reads(turns, lines=30):
    return [m for n in range(turns) for m in tool_turn(f"f{n}", prose(f"f{n}", lines))]


def working(turns=12, lines=30):
    opening = [user("Port the parser."), assistant("ok"), user("Don't touch vendor/.")]
    return opening + reads(turns, lines)


def run(messages, policy, **options):
    context = ContextManager(policy, "gpt-4o", **options)
    for message in messages:
        if message["role"] == "assistant":
            context.build()
        context.add(message)
    return context


def strict_json(text):
    def refuse(constant):
        raise ValueError(constant)

    return json.loads(text, parse_constant=refuse)


def check_openai(messages):
    waiting = []
    for message in messages:
        _OPENAI_MESSAGE.validate_python(message)
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            assert isinstance(message["content"], str)
            continue
        assert not waiting
        assert message["content"] or message["tool_calls"]
        for call in message.get("tool_calls", ()):
            assert isinstance(strict_json(call["function"]["arguments"]), dict)
            assert len(call["id"]) <= 40
            assert call["id"] not in waiting
            waiting.append(call["id"])
    assert not waiting


def check_anthropic(messages):
    ids, waiting = [], []
    for index, message in enumerate(messages):
        assert message["role"] == ("user", "assistant")[index % 2]
        parts = message["content"]
        kinds = [part["type"] for part in parts]
        assert kinds.count("tool_result") == len(waiting)
        assert sorted(part["tool_use_id"] for part in parts[: len(waiting)]) == sorted(waiting)
        assert "thinking" not in kinds or kinds[0] == "thinking"
        assert kinds[-1] != "thinking"
        assert all(part["text"].strip() for part in parts if part["type"] == "text")
        assert all(part["content"] for part in parts if part.get("is_error"))
        waiting = [part["id"] for part in parts if part["type"] == "tool_use"]
        ids += waiting
    assert not waiting
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", call_id) for call_id in ids)
