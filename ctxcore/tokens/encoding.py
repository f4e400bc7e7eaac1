"""tiktoken's encodings, built from the tables in the package so that nothing is downloaded."""

import base64
import lzma
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Literal

import tiktoken

EncodingName = Literal["cl100k_base", "o200k_base"]

# From tiktoken_ext.openai_public, whose constructors cannot be called without a download.
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PATTERNS: dict[EncodingName, str] = {
    "cl100k_base": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
        r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "o200k_base": (
        rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
}
# tiktoken's pattern overflows its stack on a long run of spaces, and the list of a huge text's
# tokens takes ten times its memory. Pieces of this size do neither.
_PIECE_CHARS = 32_768
# No token of either table spans the point between a letter or digit and a space or line end.
_SEAM = re.compile(r"[^\W_][ \n]")


@cache
def encoding(name: EncodingName) -> tiktoken.Encoding:
    """The table without its special tokens: in a log, `<|endoftext|>` is ordinary text."""
    packed = files("ctxcore.tokens").joinpath("vocab", f"{name}.tiktoken.xz").read_bytes()
    words = lzma.decompress(packed).split()
    ranks = dict(zip(map(base64.b64decode, words[::2]), map(int, words[1::2]), strict=True))
    return tiktoken.Encoding(
        name, pat_str=_PATTERNS[name], mergeable_ranks=ranks, special_tokens={}
    )


def count_tokens(text: str, name: EncodingName) -> int:
    """tiktoken's count, give or take a token for each 16,000 characters with no word's end."""
    if len(text) <= _PIECE_CHARS:
        return len(encoding(name).encode_ordinary(text)) if text else 0
    return sum(len(encoding(name).encode_ordinary(piece)) for piece in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _PIECE_CHARS
        if seam := _SEAM.search(text, end - _PIECE_CHARS // 2, end):
            end = seam.start() + 1
        yield text[start:end]
        start = end
