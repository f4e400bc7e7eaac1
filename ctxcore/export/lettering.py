"""Text in SVG, which wraps nothing itself. Each line is held to the width that was measured for
it, so labels stay apart in whatever font the viewer has."""

import re
from html import escape
from unicodedata import combining, east_asian_width

INK, MUTED, RULED = "#1B1F24", "#565E6A", "#D9DDE3"
SMALL = 20

_LATIN = "Arial, 'Liberation Sans', Helvetica, sans-serif"
_CHINESE = "'Noto Sans CJK SC', 'Hiragino Sans GB', 'Microsoft YaHei', sans-serif"
# Arial's widths, in ems. The rest are as wide as a digit.
_GROUPS = {
    0.22: "ijl'‘’|",
    0.28: " !,./:;I[\\]ft·",
    0.34: '()-`r“”{}"*',
    0.50: "Jcksvxyz",
    0.66: "&ABEFKPSTVXYZ",
    0.74: "CDGHNOQRUw",
    0.86: "Mm%",
    1.00: "W@…—\ufffd",
}
_EMS = {char: ems for ems, chars in _GROUPS.items() for char in chars}
_WIDE = r"\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef"
_WIDE_RUN = re.compile(f"([{_WIDE}]+)")
# A line breaks at a space or at a Chinese character, but not before a closing mark.
_WORD = re.compile(f" ?(?:“?[{_WIDE}][，。、；：？！）」”]?|[^ {_WIDE}]{{1,24}})")


def width(text: str, size: float = SMALL, bold: bool = False) -> float:
    wide = sum(east_asian_width(char) in "WF" for char in text)
    narrow = [char for char in text if east_asian_width(char) not in "WF" and not combining(char)]
    thickened = 0.045 * sum(map(str.isalpha, narrow)) if bold else 0
    return size * (wide + thickened + sum(_EMS.get(char, 0.556) for char in narrow))


def wrap(text: str, room: float, size: float = SMALL, bold: bool = False) -> list[str]:
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and width(lines[-1] + word, size, bold) > room:
            lines.append(word.lstrip())
        else:
            lines[-1] += word
    return lines


def label(
    text: str, x: float, y: float, size: float = SMALL, colour: str = MUTED, bold: bool = False
) -> str:
    """One line, from `x` rightward on the baseline `y`."""
    # An element for each run of one script, because resvg garbles a tspan under textLength.
    runs = list[str]()
    for index, run in enumerate(_WIDE_RUN.split(text)):
        if words := run.strip():
            start = x + width(" ", size) * run.startswith(" ")
            runs.append(
                f'<text x="{start:.1f}" y="{y:.1f}" textLength="{width(words, size, bold):.1f}" '
                f'lengthAdjust="spacingAndGlyphs" font-family="{_CHINESE if index % 2 else _LATIN}"'
                f">{escape(words)}</text>"
            )
        x += width(run, size, bold)
    weight = 700 if bold else 400
    return f'<g font-size="{size}" font-weight="{weight}" fill="{colour}">{"".join(runs)}</g>'
