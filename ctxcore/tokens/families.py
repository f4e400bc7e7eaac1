"""What is known of each model's tokenizer and framing before any usage is seen.

The figures come from recorded API requests and agent logs: see docs/tokens.md.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ctxcore.model import Calibration
from ctxcore.tokens.encoding import EncodingName


@dataclass(frozen=True, slots=True)
class Family:
    """Models that frame a request alike. The defaults are GPT-4o's."""

    weights: Calibration
    style: Literal["chatml", "channels", "claude"] = "chatml"
    """How blocks are written out. OpenAI's reasoning models put each message in a channel."""
    encoding: EncodingName = "o200k_base"
    exact: bool = True
    """Whether `encoding` is the model's own table."""
    reply_tokens: int = 3
    """What opens the reply, at the end of every request."""
    channel_tokens: int = 0
    """What an earlier reply adds to a message's framing, to name its channel."""
    tool_list_tokens: int = 12
    """What surrounds the tool definitions."""
    schema_tokens: int = 4
    """What comes before a response schema in a request without tools."""
    image_tile_tokens: tuple[int, int] = (85, 170)
    """The cost of an image, and of each of its tiles."""
    image_patch_tokens: float | None = None
    """The cost of each patch, for a model that cuts images into patches instead."""


_GPT_4O = Family(Calibration())
_GPT_4 = replace(_GPT_4O, encoding="cl100k_base")
_O_SERIES = Family(
    Calibration(per_tool_call=11, per_tool_result=8, per_thinking=2),
    style="channels",
    reply_tokens=2,
    schema_tokens=0,
    image_tile_tokens=(75, 150),
)
# GPT-5 is also told of a tool for making parallel calls.
_GPT_5 = replace(_O_SERIES, channel_tokens=2, tool_list_tokens=94, image_tile_tokens=(70, 140))
_CLAUDE_3 = Family(
    Calibration(
        per_token=0.82,
        per_character=0.07,
        per_symbol=0.3,
        per_cjk_character=0.3,
        per_tool_call=54,
        per_tool_result=27,
        per_thinking=15,
        per_sealed_byte=0.28,
    ),
    style="claude",
    exact=False,
    tool_list_tokens=290,
    schema_tokens=130,
)
_CLAUDE_4_5 = replace(_CLAUDE_3, tool_list_tokens=490)
# A new tokenizer, which makes about a third more tokens of the same text.
_CLAUDE_4_7 = replace(
    _CLAUDE_3,
    weights=_CLAUDE_3.weights.model_copy(
        update={"per_token": 1.0, "per_character": 0.13, "per_sealed_byte": 0.35}
    ),
)
_UNKNOWN = replace(_GPT_4O, exact=False)

# The first match wins.
_FAMILIES: tuple[tuple[str, Family], ...] = (
    (r"gpt-(?:3\.?5|4(?:-|$))", _GPT_4),
    (r"gpt-4o-mini", replace(_GPT_4O, image_tile_tokens=(2833, 5667))),
    (r"gpt-4\.1-mini", replace(_GPT_4O, image_patch_tokens=1.62)),
    (r"gpt-4\.1-nano", replace(_GPT_4O, image_patch_tokens=2.46)),
    (r"(?:chat)?gpt-4[o.]", _GPT_4O),
    (r"o4-mini|codex-mini", replace(_O_SERIES, image_patch_tokens=1.72)),
    (r"o[134](?:-|$)", _O_SERIES),
    (r"gpt-5[.\d]*-mini", replace(_GPT_5, image_patch_tokens=1.62)),
    (r"gpt-5[.\d]*-nano", replace(_GPT_5, image_patch_tokens=2.46)),
    (r"gpt-[5-9]", _GPT_5),
    (r"claude-(?:[23]|instant|v\d|4-[a-z]|[a-z]+-4(?:[-.][01])?(?![-.]\d\b))", _CLAUDE_3),
    (r"claude-(?:[a-z]+-)?4[-.][56]", _CLAUDE_4_5),
    (r"claude-(?:[a-z]+-)?\d", _CLAUDE_4_7),
    (r"claude", _CLAUDE_4_5),
)
# A router, a cloud or a fine-tune puts its own name first: openai/, us.anthropic., ft:.
_NAME_START = r"(?:^|[/:.])"


def family_of(model: str | None) -> Family:
    name = (model or "").strip().lower()
    matches = (f for pattern, f in _FAMILIES if re.search(f"{_NAME_START}(?:{pattern})", name))
    return next(matches, _UNKNOWN)
