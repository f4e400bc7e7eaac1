"""The card as PNG. resvg drops text for which it has no font, so the fonts are checked first."""

import os
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import resvg_py
from PIL import Image, ImageDraw, ImageFont

from ctxcore.export.errors import ExportFailed

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("%WINDIR%/Fonts", "%LOCALAPPDATA%/Microsoft/Windows/Fonts"),
)
# By file name, best first, each with its bold. Any other font serves where these have no glyph.
_PREFERRED = {
    "arial": ("arialbd", "arial bold"),
    "liberationsans-regular": ("liberationsans-bold",),
    "helvetica": (),
    "notosans-regular": ("notosans-bold",),
    "dejavusans": ("dejavusans-bold",),
    "notosanscjk-regular": ("notosanscjk-bold",),
    "hiragino sans gb": (),
    "msyh": ("msyhbd",),
}


def rasterise(svg: str) -> bytes:
    """Raises where no font has a letter. A symbol that none has, such as an emoji, is a box."""
    missing = set("".join(ElementTree.fromstring(svg).itertext())) - set(" \n")
    installed = _installed()
    files, families = list[str](), list[str]()
    for name, font in _readable(installed):
        # No font has U+FFFF, so it shows how this one draws a missing glyph.
        box = _glyph(font, "\uffff")
        if drawn := {char for char in missing if _glyph(font, char) != box}:
            missing -= drawn
            files += [installed[n] for n in (name, *_PREFERRED.get(name, ())) if n in installed]
            families.append(font.getname()[0] or "")
        if not missing:
            break
    if letters := sorted(filter(str.isalnum, missing)):
        raise ExportFailed(
            f"No installed font has {letters[-1]!r}: install one (Noto Sans CJK has English and "
            "Chinese), or export .svg or .html."
        )
    return resvg_py.svg_to_bytes(
        svg, zoom=1.5, skip_system_fonts=True, font_files=files, sans_serif_family=families[0]
    )


def _glyph(font: ImageFont.FreeTypeFont, char: str) -> bytes:
    image = Image.new("L", (24, 24))
    ImageDraw.Draw(image).text((4, 0), char, fill=255, font=font)
    return image.tobytes()


def _installed() -> dict[str, str]:
    folders = (Path(os.path.expandvars(folder)).expanduser() for folder in _FOLDERS)
    paths = sorted(path for folder in folders for path in folder.rglob("*.[otOT][tT][fcFC]"))
    return {path.stem.lower(): str(path) for path in paths}


def _readable(installed: dict[str, str]) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
    for name in dict.fromkeys([*_PREFERRED, *installed]):
        # The last resort of macOS has a placeholder for every character.
        if name in installed and name != "lastresort":
            try:
                font = ImageFont.truetype(installed[name], 16, layout_engine=ImageFont.Layout.BASIC)
                _glyph(font, "a")
            except OSError:
                continue
            yield name, font
