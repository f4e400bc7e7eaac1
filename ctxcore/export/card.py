"""The card: a verdict, four figures and the chart, large enough to read in a chat's preview."""

import re
from html import escape

from ctxcore.analysis.headlines import headlines
from ctxcore.analysis.phrasing import clipped
from ctxcore.export import chart
from ctxcore.export.content import Content
from ctxcore.export.lettering import INK, MUTED, RULED, SMALL, label, wrap

_WIDTH, _MARGIN = 1200, 48
_ROOM = _WIDTH - 2 * _MARGIN
_VERDICT_SIZE, _VERDICT_LINES = 36, 3


def draw(content: Content) -> str:
    thread, parts = content.thread, list[str]()

    def write(lines: list[str], x: float, y: float, size: int = SMALL, bold: bool = False) -> float:
        for line in lines:
            y += size * 1.28
            parts.append(label(line, x, y, size, INK if bold else MUTED, bold))
        return y

    y = write(wrap(f"Context Inspector · {content.source}", _ROOM), _MARGIN, 28)
    top = write(_verdict_lines(thread.verdict), _MARGIN, y + 8, _VERDICT_SIZE, bold=True) + 34
    figures = headlines(thread)
    column = _ROOM / len(figures)
    for index, (name, value, note) in enumerate(figures):
        x = _MARGIN + index * column
        end = write([value], x + 16, write([name], x + 16, top - 6) - 8, 44, bold=True)
        clauses = re.split("(?<=;) |(?<=,) (?=at )", note)
        end = write([line for c in clauses for line in wrap(c, column - 30)], x + 16, end + 4)
        parts.append(f'<rect x="{x}" y="{top:.1f}" width="3" height="128" fill="{RULED}"/>')
        y = max(y, end, top + 128)
    picture, y = chart.draw(thread, _MARGIN, _WIDTH - _MARGIN, y + 50)
    lacks = (
        wrap(f"The log does not show: {'; '.join(thread.lacks)}.", _ROOM) if thread.lacks else []
    )
    height = round(write([*lacks, content.redaction], _MARGIN, y + 16) + 36)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(thread.verdict)}">\n'
        + "\n".join(['<rect width="100%" height="100%" fill="#FFF"/>', *parts, *picture, "</svg>"])
    )


def _verdict_lines(verdict: str) -> list[str]:
    """A long rule is shortened inside its quotes: the sentence's end says what became of it."""
    quote, mark, ending = verdict.rpartition("”")
    lines = list[str]()
    for chars in range(240, 30, -6):
        text = clipped(clipped(quote, chars) + mark + ending, 400)
        if len(lines := wrap(text, _ROOM, _VERDICT_SIZE, bold=True)) <= _VERDICT_LINES:
            break
    return lines
