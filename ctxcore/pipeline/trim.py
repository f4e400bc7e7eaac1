"""Shortens one block to a number of tokens, always from its original, so markers never nest."""

import json
import math
from collections.abc import Callable
from typing import Any, cast

from ctxcore.model import Block
from ctxcore.signals.calls import ERROR_LINE
from ctxcore.tokens import TokenCounter

# Each try aims a tenth lower than the last one's overshoot calls for.
_SHRINK = 0.9
_LONGEST_ERROR_CHARS = 200
# An argument this short, such as a path, is kept whole while any other can be cut.
_SHORT_VALUE_CHARS = 60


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
    what = "Attachment" if block.original.kind == "media" else "Old result"
    return block.reworded(f"[{what} removed{note}]")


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
    """A call's arguments with their long values cut. JSON stays JSON, and free text stays text."""
    try:
        value = json.loads(text, parse_constant=str, parse_float=_finite)
    except (ValueError, RecursionError):
        return _ends(text, chars, note)
    fields = cast(dict[str, Any], value) if isinstance(value, dict) else {"input": value}
    long = sum(len(str(member)) > _SHORT_VALUE_CHARS for member in fields.values())
    each = max(_SHORT_VALUE_CHARS, chars // max(1, long))
    shorter: dict[str, object] = {}
    room = chars
    for key, member in fields.items():
        # Many short fields can be as long as one long one.
        room -= len(key) + min(len(str(member)), _SHORT_VALUE_CHARS)
        if room < 0:
            shorter["…"] = f"{len(fields) - len(shorter):,} arguments cut{note}"
            break
        shorter[key] = _value(member, each, note)
    # An escaped lone surrogate in the arguments would come out bare.
    return json.dumps(shorter, ensure_ascii=False).encode(errors="replace").decode()


def _finite(number: str) -> float | str:
    """1e999 is JSON, but the Infinity that it would be written as is not."""
    return float(number) if math.isfinite(float(number)) else number


def _value(value: object, chars: int, note: str) -> object:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= chars:
        return value
    return f"{text[:chars]}[… {len(text) - chars:,} characters cut{note} …]"
