"""Shortens one block to a number of tokens. The result depends only on the original and the cap."""

import json
from collections.abc import Callable
from typing import Any, cast

from ctxcore.model import Block
from ctxcore.signals.calls import ERROR_LINE
from ctxcore.tokens import TokenCounter

# Each try aims a tenth lower than the last one's overshoot calls for.
_SHRINK = 0.9
_LONGEST_ERROR_CHARS = 200


def trim(
    block: Block, tokens: int, cap_tokens: int, counter: TokenCounter, note: str
) -> tuple[Block, int]:
    """A stand-in for `block`, of size `tokens`, and its size: within the cap, or just a marker."""
    original = block.original
    shorten: Callable[[str, int, str], str] = _arguments if block.kind == "tool_call" else _ends
    chars = int(len(block.text) * cap_tokens / max(tokens, 1) * _SHRINK)
    while True:
        shorter = original.reworded(shorten(original.text, chars, note))
        size = counter.block(shorter)
        if size <= cap_tokens or not chars:
            return shorter, size
        chars = int(chars * cap_tokens / size * _SHRINK)


def stub(block: Block, note: str) -> Block:
    what = "attachment" if block.kind == "media" else "result"
    return block.reworded(f"[Old {what} removed{note}]")


def _ends(text: str, chars: int, note: str) -> str:
    """The head, the tail, and from between them the lines that report an error."""
    if len(text) <= chars:
        return text
    middle = text[chars // 2 : len(text) - chars // 4].split("\n")[1:-1]
    errors = dict.fromkeys(
        line[:_LONGEST_ERROR_CHARS] for line in middle if ERROR_LINE.search(line)
    )
    kept: list[str] = []
    room = chars // 4
    # The last error is the likeliest to be the one that ended the run.
    for line in reversed(errors):
        if len(line) < room:
            kept.insert(0, line)
            room -= len(line) + 1
    head, tail = text[: chars // 2 + room], text[len(text) - chars // 4 :]
    # End on whole lines, where that costs little.
    if head.rfind("\n") > len(head) // 2:
        head = head[: head.rfind("\n")]
    if 0 <= tail.find("\n") < len(tail) // 2:
        tail = tail[tail.find("\n") + 1 :]
    kept = [line for line in kept if line not in head]
    cut = len(text) - len(head) - len(tail)
    marker = f"[… {cut:,} characters cut{note}{'; errors among them follow' if kept else ''} …]"
    return "\n".join(part for part in (head, marker, *kept, "[…]" if kept else "", tail) if part)


def _arguments(text: str, chars: int, note: str) -> str:
    """A call's arguments with their long values cut, still valid JSON."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return _ends(text, chars, note)
    if not isinstance(value, dict):
        return json.dumps(_ends(text, chars, note), ensure_ascii=False)
    fields = cast(dict[str, Any], value)
    each = max(60, chars // max(1, sum(len(str(member)) > 60 for member in fields.values())))
    shorter = {key: _value(member, each, note) for key, member in fields.items()}
    # An escaped lone surrogate in the arguments would come out bare.
    return json.dumps(shorter, ensure_ascii=False).encode(errors="replace").decode()


def _value(value: object, chars: int, note: str) -> object:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= chars:
        return value
    return f"{text[:chars]}[… {len(text) - chars:,} characters cut{note} …]"
