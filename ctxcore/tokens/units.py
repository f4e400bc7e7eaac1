"""Measures a block in the units that a `Calibration` puts a price on."""

import re
import string
from collections.abc import Callable, Sequence
from operator import mul
from typing import NamedTuple

from ctxcore.model import Block, Calibration
from ctxcore.tokens.encoding import EncodingName, count_tokens
from ctxcore.tokens.families import Family
from ctxcore.tokens.framing import frame
from ctxcore.tokens.media import media_tokens

_SYMBOLS = string.punctuation.encode()
# The first UTF-8 byte of U+3000 to U+DFFF: CJK punctuation, kana, ideographs and Hangul.
_CJK_LEADS = bytes(range(0xE3, 0xEE))
_SIGNATURE = re.compile(r'"(?:signature|data)": ?"([^"]*)"')
# Claude's signature is the whole thinking, encrypted, in an envelope of about this size.
_ENVELOPE_BYTES = 230


class Units(NamedTuple):
    """Each field is priced by the field of `Calibration` that has `per_` before its name."""

    token: float = 0
    character: float = 0
    symbol: float = 0
    cjk_character: float = 0
    line: float = 0
    message: float = 0
    tool_call: float = 0
    tool_result: float = 0
    thinking: float = 0
    sealed_byte: float = 0
    media_token: float = 0

    def priced(self, weights: Sequence[float]) -> int:
        return round(sum(map(mul, self, weights)))


def weights_of(calibration: Calibration) -> Units:
    return Units(*(getattr(calibration, f"per_{unit}") for unit in Units._fields))


def calibration_of(weights: Sequence[float]) -> Calibration:
    return Calibration(**{f"per_{u}": w for u, w in zip(Units._fields, weights, strict=True)})


def text_units(text: str, encoding: EncodingName) -> Units:
    data = text.encode(errors="replace")
    return Units(
        token=count_tokens(text, encoding),
        character=len(text) - text.count(" "),
        symbol=len(data) - len(data.translate(None, _SYMBOLS)),
        cjk_character=0 if text.isascii() else len(data) - len(data.translate(None, _CJK_LEADS)),
        line=text.count("\n"),
    )


def block_units(
    block: Block, family: Family, measure: Callable[[str, EncodingName], Units] = text_units
) -> Units:
    """What a block holds beyond its `hidden_tokens`. `measure` may be a cached `text_units`."""
    if block.kind == "media":
        tokens = media_tokens(block.part, family) if block.hidden_tokens is None else 0
        return Units(message=block.opens and block.role != "tool", media_token=tokens)
    framed = frame(block, family)
    # What the provider reported covers the content, of which the text is at most a summary.
    shown = measure(framed.text, family.encoding) if block.hidden_tokens is None else Units()
    name_tokens = measure(framed.name, family.encoding).token if framed.name else 0
    is_thinking = block.kind == "thinking"
    return shown._replace(
        token=shown.token + name_tokens + framed.extra_tokens,
        message=framed.messages,
        tool_call=framed.calls,
        tool_result=framed.results,
        thinking=is_thinking,
        sealed_byte=_sealed_bytes(block) if is_thinking and block.hidden_tokens is None else 0,
    )


def _sealed_bytes(thinking: Block) -> int:
    signature = _SIGNATURE.search(thinking.part)
    if not signature:
        return 0
    shown_bytes = len(thinking.text.encode(errors="replace"))
    return max(0, len(signature[1]) * 3 // 4 - _ENVELOPE_BYTES - shown_bytes)
