"""Reads OpenAI chat messages, Anthropic messages and Responses items into blocks.

The three share most of their shapes, and a text-only message is valid in all of them. So each
content part is read by its own type, and no dialect has to be guessed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ctxcore.dialects.authors import classify_user_text
from ctxcore.model import Author, Block, Kind, Role
from ctxcore.model.fields import Json, array, as_text, obj, string

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
_AUTHORS: dict[Role, Author] = {
    "system": "harness",
    "developer": "harness",
    "user": "human",
    "assistant": "model",
    "tool": "tool",
}
_TEXT_PARTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_MEDIA_PARTS = {
    "image",
    "image_url",
    "input_image",
    "input_audio",
    "file",
    "input_file",
    "document",
}
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "tool_call_id")


def role_of(message: Json) -> Role | None:
    return _ROLES.get(string(message.get("role")).strip().lower())


def is_message(value: object) -> bool:
    """Whether `value` is a chat message: a known role, and no other dialect's `parts`."""
    message = obj(value)
    has_body = len(message) == 1 or any(key in message for key in _CONTENT_KEYS)
    return role_of(message) is not None and has_body


def content_parts(content: object) -> list[Json]:
    """Content as a list of typed parts, whichever way it was written."""
    if array(content) or content == []:
        return [obj(part) or {"type": "text", "text": as_text(part)} for part in array(content)]
    if string(obj(content).get("type")) in _TEXT_PARTS:
        return [obj(content)]
    return [] if content is None else [{"type": "text", "text": as_text(content)}]


class MessageReader:
    """Reads one conversation in order, pairing each result with its call."""

    def __init__(self, *, results_as_text: bool = True) -> None:
        """`results_as_text`: whether a user message such as "Observation: ..." is a tool's."""
        self._results_as_text = results_as_text
        self._unanswered: dict[Block, None] = {}
        self._by_id: defaultdict[str, list[Block]] = defaultdict(list)
        self._unnamed = 0

    def read(self, message: Json, line: int | None, *, continues: bool = False) -> list[Block]:
        """A message's blocks. `continues` joins them to the message before."""
        role = role_of(message)
        found = list(self._message(message, role, line) if role else self._item(message, line))
        blocks: list[Block] = []
        batch = sum(block.kind == "tool_call" for block in found)
        if batch and not continues:
            # A result without an id can only answer the newest reply.
            self._unanswered.clear()
        for block in found:
            if blocks:
                continues = (block.role, block.author) == (blocks[-1].role, blocks[-1].author)
            if block.kind == "tool_call":
                block = self._open(replace(block, opens=not continues, batch=batch))
            elif continues and block.kind != "tool_result":
                block = replace(block, opens=False)
            blocks.append(block)
        return blocks

    def _message(self, message: Json, role: Role, line: int | None) -> Iterator[Block]:
        parts = content_parts(message.get("content"))
        name = string(message.get("name"))
        if role == "tool" and not any(part.get("type") == "tool_result" for part in parts):
            failed = message.get("status") == "error"
            yield from self._result(parts, string(message.get("tool_call_id")), name, failed, line)
            return
        if reasoning := string(message.get("reasoning_content") or message.get("reasoning")):
            yield Block("thinking", "model", role, reasoning, line)
        if refusal := string(message.get("refusal")):
            yield Block("text", "model", role, refusal, line)
        for part in parts:
            yield from self._part(part, role, name, line)
        legacy = obj(message.get("function_call"))
        for call in map(obj, [*array(message.get("tool_calls")), *([legacy] if legacy else [])]):
            yield _call(
                obj(call.get("function") or call.get("custom")) or call, call.get("id"), line
            )

    def _part(self, part: Json, role: Role, name: str, line: int | None) -> Iterator[Block]:
        shape = string(part.get("type")) or ("text" if "text" in part else "")
        author = _AUTHORS[role]
        if shape in _TEXT_PARTS:
            text = as_text(part.get("text") or part.get("refusal"))
            kind: Kind = "system" if author == "harness" else "text"
            if role == "user":
                kind, author = classify_user_text(text, self._results_as_text)
            if text:
                yield Block(kind, author, role, text, line, name)
        elif shape == "tool_use":
            yield _call(part, part.get("id"), line)
        elif shape == "tool_result":
            inner, call_id = content_parts(part.get("content")), string(part.get("tool_use_id"))
            yield from self._result(inner, call_id, "", part.get("is_error") is True, line)
        elif shape in ("thinking", "redacted_thinking"):
            text = string(part.get("thinking"))
            yield Block("thinking", "model", role, text, line, part=as_text(part))
        elif shape in _MEDIA_PARTS:
            yield Block("media", author, role, "", line, part=as_text(part))
        else:
            # A server tool's use or result, or a part newer than this code: kept whole.
            whole = as_text(part)
            yield Block(
                "text", "model" if author == "model" else "harness", role, whole, line, part=whole
            )

    def _item(self, item: Json, line: int | None) -> Iterator[Block]:
        """A Responses item that is not a message."""
        shape, call_id = string(item.get("type")), string(item.get("call_id"))
        if shape == "reasoning":
            parts = content_parts(item.get("content") or item.get("summary"))
            yield Block("thinking", "model", "assistant", _joined(parts), line)
        elif shape in ("compaction", "compaction_summary"):
            yield Block("summary", "harness", "user", "", line)
        elif shape == "agent_message":
            parts = [part for part in content_parts(item.get("content")) if "text" in part]
            yield Block("text", "agent", "user", _joined(parts), line)
        elif shape.endswith("_output"):
            output = item["output"] if "output" in item else as_text(item.get("tools"))
            yield from self._result(content_parts(output), call_id, "", False, line)
        elif shape.endswith("_call") and call_id:
            yield _call({"name": shape.removesuffix("_call")} | item, call_id, line)
        elif shape.endswith("_call"):
            # The provider ran this tool itself, so no result follows.
            yield Block(
                "text", "model", "assistant", f"{shape} {as_text(item.get('action'))}", line
            )

    def _result(
        self, parts: list[Json], call_id: str, name: str, is_error: bool, line: int | None
    ) -> Iterator[Block]:
        media = [part for part in parts if string(part.get("type")) in _MEDIA_PARTS]
        text = _joined([part for part in parts if part not in media])
        call = self._answer(call_id, name)
        if call:
            name, call_id = call.name, call.call_id
        yield Block(
            "tool_result",
            "tool",
            "tool",
            text,
            line,
            name,
            call_id,
            is_error=is_error,
            answers=call,
        )
        for part in media:
            yield Block(
                "media", "tool", "tool", "", line, name, call_id, part=as_text(part), answers=call
            )

    def _open(self, call: Block) -> Block:
        if not call.call_id:
            self._unnamed += 1
            call = replace(call, call_id=f"unnamed_{self._unnamed}")
        self._unanswered[call] = None
        self._by_id[call.call_id].append(call)
        return call

    def _answer(self, call_id: str, name: str) -> Block | None:
        """The latest unanswered call of that id (ids get reused); without one, the next by name."""
        if not call_id:
            waiting = (call.call_id for call in self._unanswered if name in ("", call.name))
            call_id = next(waiting, "")
        calls = self._by_id.get(call_id)
        if not calls:
            return None
        # Where one reply gives all its calls the same id, results come in their order.
        call = next((c for c in self._unanswered if c.call_id == call_id), calls[-1])
        calls.remove(call)
        if not calls:
            del self._by_id[call_id]
        self._unanswered.pop(call, None)
        return call


def _call(function: Json, call_id: object, line: int | None) -> Block:
    arguments = next(
        (function[key] for key in ("arguments", "input", "args", "action") if key in function), None
    )
    name = string(function.get("name"))
    return Block(
        "tool_call", "model", "assistant", as_text(arguments), line, name, as_text(call_id)
    )


def _joined(parts: list[Json]) -> str:
    return "\n".join(
        as_text(part.get("text") if string(part.get("type")) in _TEXT_PARTS else part)
        for part in parts
    )
