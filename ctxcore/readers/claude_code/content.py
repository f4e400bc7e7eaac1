"""What a Claude Code row puts in the window, and who wrote it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ctxcore.dialects import MessageReader
from ctxcore.model import Block
from ctxcore.model.fields import Json, array, obj, string

# The human's words inside a tool result: a rejection's reason, or answers with their questions.
_HUMAN_IN_RESULT = re.compile(
    r"(?:The user doesn't want to proceed|Permission for this tool use was denied).{0,400}?"
    r"the user said:\s*+(?!The user wants to clarify)(?P<said>.+?)(?:\n+Note: The user's next .*)?"
    r"|(?:User has answered your questions|Your questions have been answered|The user answered): "
    r'(?P<answered>".+?)(?:\. (?:You can now continue with|Read the answers carefully) .{0,160})?',
    re.DOTALL,
)
_REMINDER = "<system-reminder>"
_RULE_FILES = {"nested_memory"}
# Hook output reaches the model only for these events.
_HOOKS_HEARD = {"SessionStart", "UserPromptSubmit"}
_NOT_SENT = {
    "hook_system_message",
    "hook_non_blocking_error",
    "hook_cancelled",
    "command_permissions",
}
_TEXT_FIELDS = (
    "content",
    "file",
    "text",
    "snippet",
    "skills",
    "addedLines",
    "addedBlocks",
    "blockingError",
    "banner",
    "subject",
    "planContent",
)


def user_blocks(row: Json, line: int, reader: MessageReader) -> list[Block]:
    """A user row's blocks. Many such rows are the harness's, not the human's."""
    origin = string(obj(row.get("origin")).get("kind"))
    by_harness = row.get("isMeta") or origin not in ("", "human", "cli")
    blocks: list[Block] = []
    for block in reader.read(obj(row.get("message")) | {"role": "user"}, line):
        if block.kind == "tool_result":
            blocks += _split_result(block)
        elif row.get("isCompactSummary"):
            blocks.append(replace(block, kind="summary", author="harness"))
        elif block.author == "human" and by_harness:
            blocks.append(replace(block, author="harness"))
        elif block.author == "human" and row.get("isSidechain"):
            blocks.append(replace(block, author="agent"))
        else:
            blocks.append(block)
    return blocks


def attachment_blocks(attachment: Json, line: int, reader: MessageReader) -> list[Block]:
    """An attachment holds data, not the exact text sent: its wrapping counts as `unlogged`."""
    kind = string(attachment.get("type"))
    if kind == "queued_command":
        row = {
            "message": {"content": attachment.get("prompt")},
            "origin": attachment.get("origin"),
            "isMeta": attachment.get("isMeta")
            or attachment.get("commandMode") == "task-notification",
        }
        return user_blocks(row, line, reader)
    if kind in _NOT_SENT or (
        kind == "hook_success" and string(attachment.get("hookEvent")) not in _HOOKS_HEARD
    ):
        return []
    text = "\n".join(_texts(attachment))
    if not text:
        return []
    return [Block("system" if kind in _RULE_FILES else "text", "harness", "user", text, line, kind)]


def _texts(value: object) -> Iterator[str]:
    if text := string(value):
        yield text
    for member in array(value) or (obj(value).get(key) for key in _TEXT_FIELDS):
        if member:
            yield from _texts(member)


def _split_result(result: Block) -> list[Block]:
    """Take the harness's reminder and the human's words out of a result, as blocks of their own."""
    text, extras = result.text, list[Block]()
    start = text.rfind(_REMINDER)
    if start > 0 and text.rstrip().endswith("</system-reminder>"):
        extras.append(
            replace(result, kind="text", author="harness", text=text[start:], opens=False)
        )
        text = text[:start]
    if human := _HUMAN_IN_RESULT.fullmatch(text.rstrip()):
        start, end = human.span("said" if human["said"] else "answered")
        extras.append(Block("text", "human", "user", text[start:end], result.line))
        text = text[:start] + text[end:]
    return [replace(result, text=text), *extras] if extras else [result]
