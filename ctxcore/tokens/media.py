"""Sizes an image from its dimensions, by its provider's formula."""

import base64
import io
import math
import re
import warnings

from ctxcore.tokens.families import Family

# For an image given by its address, and for audio or a file: about a screenshot, or one page.
DEFAULT_MEDIA_TOKENS = 1_000
# A JPEG's dimensions follow its metadata, which may hold a thumbnail and a colour profile.
_HEADER_CHARS = 262_144
_DATA_START = re.compile(r';base64,|"data": ?"(?!data:)')
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+")
_LOW_DETAIL = re.compile(r'"detail": ?"low"')

# The providers' guides to vision give the rest.
_CLAUDE_LONG_EDGE = 1_568
_CLAUDE_PIXELS_PER_TOKEN = 750
_CLAUDE_MAX_TOKENS = 1_600
_PATCH_EDGE = 32
_MAX_PATCHES = 1_536
_TILE_EDGE = 512
_TILED_LONG_EDGE = 2_048
_TILED_SHORT_EDGE = 768


def media_tokens(part: str, family: Family) -> int:
    """Tokens of a content part, given as JSON."""
    is_tiled = family.style != "claude" and not family.image_patch_tokens
    base_tokens, tile_tokens = family.image_tile_tokens
    if is_tiled and _LOW_DETAIL.search(part):
        return base_tokens
    if not (dimensions := _dimensions(part)):
        return DEFAULT_MEDIA_TOKENS
    short, long = sorted(dimensions)
    if family.image_patch_tokens:
        patches = math.ceil(short / _PATCH_EDGE) * math.ceil(long / _PATCH_EDGE)
        return round(min(patches, _MAX_PATCHES) * family.image_patch_tokens)
    if is_tiled:
        scale = min(1, _TILED_LONG_EDGE / long, _TILED_SHORT_EDGE / short)
        tiles = (math.ceil(max(1, round(edge * scale)) / _TILE_EDGE) for edge in dimensions)
        return base_tokens + tile_tokens * math.prod(tiles)
    pixels = short * long * min(1, _CLAUDE_LONG_EDGE / long) ** 2
    return min(math.ceil(pixels / _CLAUDE_PIXELS_PER_TOKEN), _CLAUDE_MAX_TOKENS)


def _dimensions(part: str) -> tuple[int, int] | None:
    start = _DATA_START.search(part)
    header = start and _BASE64.match(part, start.end(), start.end() + _HEADER_CHARS)
    if not header:
        return None
    data = base64.b64decode(header[0])
    return _webp_dimensions(data) if data[8:12] == b"WEBP" else _pillow_dimensions(data)


def _pillow_dimensions(data: bytes) -> tuple[int, int] | None:
    from PIL import Image

    try:
        # No pixel is decoded, so Pillow's warnings of huge or odd files do not apply.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF")) as image,
        ):
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _webp_dimensions(data: bytes) -> tuple[int, int] | None:
    """Pillow opens a WebP only when given all of it. Each of the three headers packs two edges."""
    layouts = {b"VP8 ": (26, 16, 14, 0), b"VP8L": (21, 14, 14, 1), b"VP8X": (24, 24, 24, 1)}
    if data[12:16] not in layouts:
        return None
    offset, stride, bits, bias = layouts[data[12:16]]
    packed = int.from_bytes(data[offset : offset + 6], "little")
    width, height = ((packed >> shift) % 2**bits + bias for shift in (0, stride))
    return (width, height) if width and height else None
