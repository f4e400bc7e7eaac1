"""Writes a window as a request body for OpenAI chat or Anthropic messages."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ctxcore.model import Block, InvalidMessage
from ctxcore.model.fields import Json, obj, string

_DATA_URL = re.compile(r"data:([^;,]+);base64,(.*)", re.DOTALL)
_OPENAI_PARTS = {"image_url", "input_audio", "file"}
# The call ids that each API takes.
_OPENAI_ID = re.compile(r".{1,40}", re.DOTALL)
_ANTHROPIC_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_THINKING_PARTS = ("thinking", "redacted_thinking")
# Anthropic rejects blank text, even where a message or an error must have some.
_BLANK = "…"


class _Message(NamedTuple):
    blocks: list[Block]
    results: dict[Block, list[Block]]
    """For each call that it makes, the blocks of the result, in the order that results came."""


def missing_result(call: Block) -> Block:
    """What is sent for a call that has no result: both APIs reject one left unanswered."""
    return Block("tool_result", "harness", "tool", "[No result]", name=call.name, answers=call)


def to_openai(blocks: Sequence[Block]) -> Json:
    tools = [_openai_tool(block) for block in blocks if block.kind == "tool_definition"]
    custom = {string(obj(tool.get("custom")).get("name")) for tool in tools if "custom" in tool}
    messages: list[Json] = []
    for group, results in _messages(blocks):
        # OpenAI takes an id again in a later message.
        ids = _call_ids(group, _OPENAI_ID, set())
        said = [block for block in group if block.kind not in ("tool_call", "thinking")]
        if not said and not ids:
            continue
        message: Json = {"role": group[0].role, "content": _openai_content(said)}
        if said and said[0].name:
            message["name"] = said[0].name
        if ids:
            message["tool_calls"] = [
                _openai_call(block, ids[block.original], is_custom=block.name in custom)
                for block in group
                if block.kind == "tool_call"
            ]
        # Providers that return reasoning_content want it back during a tool loop.
        if reasoning := [b.text for b in group if b.kind == "thinking" and b.text and not b.part]:
            message["reasoning_content"] = "\n".join(reasoning)
        messages += [message, *_openai_results(results, ids)]
    return {"messages": messages} | ({"tools": tools} if tools else {})


def to_anthropic(blocks: Sequence[Block]) -> Json:
    system: list[Json] = []
    messages: list[Json] = []
    taken: set[str] = set()

    def say(role: str, parts: list[Json]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += parts
        elif parts:
            messages.append({"role": role, "content": parts})

    for group, results in _messages(blocks):
        role, ids = group[0].role, _call_ids(group, _ANTHROPIC_ID, taken)
        parts = _anthropic_parts(group, ids)
        if role in ("system", "developer"):
            system += parts
        elif role == "assistant":
            say(role, parts)
            say("user", [_anthropic_result(result, ids[call]) for call, result in results.items()])
        else:
            say("user", parts or [_text(_BLANK)])
    tools = [_anthropic_tool(block) for block in blocks if block.kind == "tool_definition"]
    body = {"system": system, "tools": tools}
    return {"messages": _anthropic_order(messages)} | {k: v for k, v in body.items() if v}


RENDERERS: dict[str, Callable[[Sequence[Block]], Json]] = {
    "openai": to_openai,
    "anthropic": to_anthropic,
}


def _messages(blocks: Sequence[Block]) -> list[_Message]:
    """Blocks grouped into messages, each call with one result, as both APIs demand."""
    messages: list[_Message] = []
    made_in: dict[Block, _Message] = {}
    for block in blocks:
        if block.kind == "tool_definition":
            continue
        if block.answers and block.answers in made_in:
            made_in[block.answers].results.setdefault(block.answers, []).append(block)
            continue
        if block.opens or not messages or messages[-1].blocks[-1].role != block.role:
            messages.append(_Message([], {}))
        messages[-1].blocks.append(block)
        if block.kind == "tool_call":
            made_in[block.original] = messages[-1]
    for call, message in made_in.items():
        if call not in message.results:
            message.results[call] = [missing_result(call)]
    return messages


def _call_ids(group: list[Block], valid: re.Pattern[str], taken: set[str]) -> dict[Block, str]:
    """Each call's own id, or where that is invalid or in `taken`, one derived from it."""
    ids: dict[Block, str] = {}
    for block in group:
        if block.kind != "tool_call":
            continue
        call_id = block.call_id
        while call_id in taken or not valid.fullmatch(call_id):
            call_id = f"call_{hashlib.sha256(f'{call_id} {len(taken)}'.encode()).hexdigest()[:24]}"
        taken.add(call_id)
        ids[block.original] = call_id
    return ids


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _openai_results(results: dict[Block, list[Block]], ids: dict[Block, str]) -> Iterator[Json]:
    for call, result in results.items():
        text = "\n".join(block.text for block in result if block.kind != "media")
        yield {"role": "tool", "tool_call_id": ids[call], "content": text}
    # Only a user message may hold an image.
    if media := [block for result in results.values() for block in result if block.kind == "media"]:
        yield {"role": "user", "content": _openai_content(media)}


def _openai_content(said: list[Block]) -> str | list[Json] | None:
    if len(said) == 1 and said[0].kind != "media":
        return said[0].text
    return [_openai_part(block) for block in said] or None


def _openai_part(block: Block) -> Json:
    if block.kind != "media":
        return _text(block.text)
    part: Json = json.loads(block.part)
    if part["type"] in _OPENAI_PARTS:
        return part
    source = obj(part.get("source"))
    url = part.get("image_url") or source.get("url")
    if source.get("type") == "base64":
        url = f"data:{source.get('media_type')};base64,{source.get('data')}"
    if part["type"] not in ("image", "input_image") or not url:
        raise InvalidMessage(
            f"OpenAI chat cannot take this {part['type']} part: use its own dialect."
        )
    return {"type": "image_url", "image_url": {"url": url}}


def _openai_call(block: Block, call_id: str, *, is_custom: bool) -> Json:
    if is_custom:
        return {
            "id": call_id,
            "type": "custom",
            "custom": {"name": block.name, "input": block.text},
        }
    function = {"name": block.name, "arguments": block.text or "{}"}
    return {"id": call_id, "type": "function", "function": function}


def _openai_tool(block: Block) -> Json:
    if block.part:
        return json.loads(block.part)
    return {"type": "function", "function": json.loads(block.text)}


def _anthropic_order(messages: list[Json]) -> list[Json]:
    """The user speaks first. A reply with thinking starts with it, and does not end with it."""
    for message in messages:
        parts: list[Json] = message["content"]
        thoughts = [n for n, part in enumerate(parts) if part.get("type") in _THINKING_PARTS]
        if thoughts:
            parts.insert(0, parts.pop(thoughts[0]))
            if parts[-1].get("type") in _THINKING_PARTS:
                parts.append(_text(_BLANK))
    if messages and messages[-1]["role"] == "assistant":
        # It is a prefill, which may not end in white space.
        last = messages[-1]["content"][-1]
        if last.get("type") == "text":
            last["text"] = last["text"].rstrip()
    if messages and messages[0]["role"] != "user":
        return [{"role": "user", "content": [_text(_BLANK)]}, *messages]
    return messages


def _anthropic_parts(group: list[Block], ids: dict[Block, str]) -> list[Json]:
    parts: list[Json] = []
    for block in group:
        if block.kind == "tool_call":
            parts.append(_anthropic_call(block, ids[block.original]))
        elif block.kind == "thinking":
            part: Json = json.loads(block.part or "{}")
            # Another provider's reasoning has no signature, and would be rejected.
            parts += [part] if part.get("signature") or part.get("data") else []
        elif block.part:
            parts.append(_anthropic_part(block))
        elif block.text.strip():
            parts.append(_text(block.text))
    return parts


def _anthropic_call(block: Block, call_id: str) -> Json:
    try:
        arguments = json.loads(block.text or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        arguments = block.text
    arguments = obj(arguments) or ({} if arguments == {} else {"input": arguments})
    return {"type": "tool_use", "id": call_id, "name": block.name, "input": arguments}


def _anthropic_part(block: Block) -> Json:
    part: Json = json.loads(block.part)
    if block.kind != "media" or "source" in part:
        return part
    url = string(obj(part.get("image_url")).get("url") or part.get("image_url"))
    if not url:
        raise InvalidMessage(
            f"Anthropic cannot take this {part['type']} part: use its own dialect."
        )
    if inline := _DATA_URL.match(url):
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": inline[1], "data": inline[2]},
        }
    return {"type": "image", "source": {"type": "url", "url": url}}


def _anthropic_result(blocks: list[Block], call_id: str) -> Json:
    first = blocks[0]
    # Anthropic takes an empty string as a result, but not as an error.
    text = first.text if first.text.strip() else _BLANK if first.is_error else ""
    content = text if len(blocks) == 1 else _anthropic_parts(blocks, {})
    body = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return body | ({"is_error": True} if first.is_error else {})


def _anthropic_tool(block: Block) -> Json:
    tool: Json = json.loads(block.part or block.text)
    if not block.part:
        schema = obj(tool.pop("parameters", {"properties": {}}))
        tool["input_schema"] = {"type": "object"} | schema
    return tool
