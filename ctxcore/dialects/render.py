"""Writes a window as a request body for OpenAI chat or Anthropic messages."""

import json
import re
from collections.abc import Callable, Sequence

from ctxcore.dialects.fields import Json, obj, string
from ctxcore.model import Block, InvalidMessage

_DATA_URL = re.compile(r"data:([^;,]+);base64,(.*)", re.DOTALL)
_OPENAI_PARTS = {"image_url", "input_audio", "file"}


def to_openai(blocks: Sequence[Block]) -> Json:
    messages: list[Json] = []
    for group in _messages(blocks):
        first = group[0]
        if first.role == "tool":
            text = "\n".join(block.text for block in group if block.kind != "media")
            messages.append({"role": "tool", "tool_call_id": first.call_id, "content": text})
            continue
        said = [block for block in group if block.kind not in ("tool_call", "thinking")]
        message: Json = {"role": first.role, "content": _openai_content(said)}
        if said and said[0].name:
            message["name"] = said[0].name
        if calls := [_openai_call(block) for block in group if block.kind == "tool_call"]:
            message["tool_calls"] = calls
        if said or calls:
            # Providers that return reasoning_content want it back during a tool loop.
            for block in group:
                if block.kind == "thinking" and block.text and not block.part:
                    message["reasoning_content"] = block.text
            messages.append(message)
    tools = [
        json.loads(block.part)
        if block.part
        else {"type": "function", "function": json.loads(block.text)}
        for block in blocks
        if block.kind == "tool_definition"
    ]
    return {"messages": messages} | ({"tools": tools} if tools else {})


def to_anthropic(blocks: Sequence[Block]) -> Json:
    system: list[Json] = []
    messages: list[Json] = []
    for group in _messages(blocks):
        role = group[0].role
        parts = [
            _anthropic_part(block) for block in group if block.kind != "thinking" or block.part
        ]
        if role in ("system", "developer"):
            system += parts
            continue
        if role == "tool":
            role, parts = "user", [_anthropic_result(group[0], parts)]
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += parts
        elif parts:
            messages.append({"role": role, "content": parts})
    tools = [_anthropic_tool(block) for block in blocks if block.kind == "tool_definition"]
    body = {"system": system, "tools": tools}
    return {"messages": messages} | {key: value for key, value in body.items() if value}


RENDERERS: dict[str, Callable[[Sequence[Block]], Json]] = {
    "openai": to_openai,
    "anthropic": to_anthropic,
}


def _messages(blocks: Sequence[Block]) -> list[list[Block]]:
    """Blocks grouped into messages, with results right after their calls, as both APIs demand."""
    replies: list[list[list[Block]]] = []
    made_in: dict[Block | None, list[list[Block]]] = {}
    group: list[Block] = []
    for block in blocks:
        if block.kind == "tool_definition":
            continue
        if block.opens or not group or group[-1].role != block.role:
            group = []
            if block.answers in made_in:
                made_in[block.answers].append(group)
            else:
                replies.append([group])
        group.append(block)
        if block.kind == "tool_call":
            made_in[block.original] = replies[-1]
    return [group for reply in replies for group in reply]


def _openai_content(said: list[Block]) -> str | list[Json] | None:
    if len(said) == 1 and said[0].kind != "media":
        return said[0].text
    return [_openai_part(block) for block in said] or None


def _openai_part(block: Block) -> Json:
    if block.kind != "media":
        return {"type": "text", "text": block.text}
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


def _openai_call(block: Block) -> Json:
    function = {"name": block.name, "arguments": block.text or "{}"}
    return {"id": block.call_id, "type": "function", "function": function}


def _anthropic_part(block: Block) -> Json:
    if block.kind == "tool_call":
        try:
            arguments = json.loads(block.text or "{}")
        except ValueError:
            arguments = block.text
        arguments = obj(arguments) or ({} if arguments == {} else {"input": arguments})
        return {"type": "tool_use", "id": block.call_id, "name": block.name, "input": arguments}
    if not block.part:
        return {"type": "text", "text": block.text}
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


def _anthropic_result(result: Block, parts: list[Json]) -> Json:
    # Anthropic rejects an empty text part, but takes an empty string.
    content = result.text if len(parts) == 1 else [part for part in parts if part.get("text") != ""]
    body = {"type": "tool_result", "tool_use_id": result.call_id, "content": content}
    return body | ({"is_error": True} if result.is_error else {})


def _anthropic_tool(block: Block) -> Json:
    tool: Json = json.loads(block.part or block.text)
    if not block.part:
        tool["input_schema"] = tool.pop("parameters", {"type": "object", "properties": {}})
    return tool
