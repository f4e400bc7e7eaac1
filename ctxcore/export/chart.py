"""The layers stacked over the calls, with the limits and the cuts, as SVG elements."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from ctxcore.analysis.phrasing import count_of, cut_name, short
from ctxcore.analysis.report import ThreadReport
from ctxcore.export.lettering import INK, MUTED, RULED, label, width
from ctxcore.export.palette import ALARM, GUIDE, LAYER_COLOURS
from ctxcore.export.stack import stack

_HEIGHT = 260
# More columns than this are under two pixels wide, so each then shows the largest of its calls.
_COLUMNS = 450
# A limit drawn this many times above the peak would flatten the layers.
_FAR_ABOVE = 2.0
_HATCH = (
    '<defs><pattern id="hatch" width="7" height="7" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(45)"><rect width="7" height="7" fill="#FFFFFFA0"/>'
    f'<rect width="2" height="7" fill="{MUTED}"/></pattern></defs>'
)


class _Plot(NamedTuple):
    left: float
    right: float
    bottom: float
    calls: int
    top_tokens: float

    def x(self, call: float) -> float:
        """A call's left edge, which is where a cut before it falls."""
        return self.left + (self.right - self.left) * (call - 1) / self.calls

    def y(self, tokens: float) -> float:
        return self.bottom - _HEIGHT * tokens / self.top_tokens


def draw(thread: ThreadReport, left: float, right: float, y: float) -> tuple[list[str], float]:
    """The elements, from a title on the baseline `y` downward, and the last baseline."""
    tallest = max(1, *(max(call.input_tokens, call.logged_tokens) for call in thread.calls))
    named = {"limit": thread.limit_tokens, "usable": thread.usable_tokens}
    limits = {f"{name} {short(tokens)}": tokens for name, tokens in named.items() if tokens}
    drawn = {name: tokens for name, tokens in limits.items() if tokens <= _FAR_ABOVE * tallest}
    gutter = max((width(name) + 10 for name in drawn), default=0)
    bottom = y + _HEIGHT + (54 if thread.cuts else 26)
    ceiling = 1.04 * max([tallest, *drawn.values()])
    plot = _Plot(left + 64, right - gutter, bottom, len(thread.calls), ceiling)
    uncut = ", if nothing was cut" if thread.windows == "assumed" else ""
    far = " and ".join(name for name in limits if name not in drawn)
    far = far and f"{far}: far above this chart"
    legend, end = _legend(thread, plot.left, right, bottom + 66)
    return [
        _HATCH,
        label(f"Input tokens at each call{uncut}", left, y, colour=INK, bold=True),
        *([label(far, right - width(far), y)] if far else []),
        *_axes(plot),
        *_layers(thread, plot),
        *_limits(drawn, plot),
        *_cuts(thread, plot),
        *legend,
    ], end


def _axes(plot: _Plot) -> Iterator[str]:
    for tokens in _ticks(plot.top_tokens, 5):
        yield f'<path d="M{plot.left} {plot.y(tokens):.1f}H{plot.right:.1f}" stroke="{RULED}"/>'
        yield label(short(tokens), plot.left - 10 - width(short(tokens)), plot.y(tokens) + 6)
    taken = 0.0
    for call in (1, *_ticks(plot.calls, 8)[1:]):
        text = "call 1" if call == 1 else f"{call:,}"
        x = max(plot.left, min(plot.x(call + 0.5) - width(text) / 2, plot.right - width(text)))
        if x > taken:
            yield label(text, x, plot.bottom + 28)
            taken = x + width(text) + 12


def _ticks(largest: float, most: int) -> range:
    steps = (digit * 10**power for power in range(30) for digit in (1, 2, 5))
    return range(0, int(largest) + 1, next(step for step in steps if step * most >= largest))


def _layers(thread: ThreadReport, plot: _Plot) -> Iterator[str]:
    calls = thread.calls
    step = ceil(len(calls) / _COLUMNS)
    starts = range(0, len(calls), step)
    shown = [max(calls[i : i + step], key=lambda call: call.input_tokens) for i in starts]
    edges = [plot.x(i + 1) for i in (*starts, len(calls))]

    def band(lows: Sequence[int], highs: Sequence[int], fill: str) -> str:
        there = (f"V{plot.y(t):.1f}H{x:.1f}" for t, x in zip(highs, edges[1:], strict=True))
        back = [f"V{plot.y(t):.1f}H{x:.1f}" for t, x in zip(lows, edges[:-1], strict=True)]
        path = f"M{plot.left} {plot.y(lows[0]):.1f}{''.join(there)}{''.join(reversed(back))}Z"
        return f'<path d="{path}" fill="{fill}"/>' if lows != highs else ""

    lows = [0] * len(shown)
    for layer, sizes in stack(thread, shown).items():
        highs = [low + size for low, size in zip(lows, sizes, strict=True)]
        yield band(lows, highs, LAYER_COLOURS[layer])
        lows = highs
    yield band([call.input_tokens for call in shown], lows, "url(#hatch)")


def _limits(limits: dict[str, int], plot: _Plot) -> Iterator[str]:
    lowest = plot.bottom + 6
    for name, tokens in sorted(limits.items(), key=lambda limit: limit[1]):
        y, dashes = plot.y(tokens), "8 6" if name.startswith("usable") else "none"
        line = f'd="M{plot.left} {y:.1f}H{plot.right:.1f}" stroke-dasharray="{dashes}"'
        yield f'<path {line} stroke="{MUTED}" stroke-width="2"/>'
        yield label(name, plot.right + 10, min(y + 6, lowest))
        lowest = min(y + 6, lowest) - 24


def _cuts(thread: ThreadReport, plot: _Plot) -> Iterator[str]:
    """Every cut gets a mark. Those with a finding, then the largest, get a name while one fits."""
    top, taken = plot.bottom - _HEIGHT, list[tuple[float, float]]()
    blamed = {finding.call for finding in thread.findings if finding.severity != "note"}
    routine = [cut for cut in thread.cuts if cut.is_routine]
    cuts = [cut for cut in thread.cuts if not cut.is_routine]
    for group, colour in ((routine, GUIDE), (cuts, ALARM)):
        yield from (_mark(plot.x(call), top, colour) for call in sorted({c.call for c in group}))
    for cut in sorted(cuts, key=lambda cut: (cut.call not in blamed, -cut.tokens)):
        x, text = plot.x(cut.call), f"{cut_name(cut.kind)}, call {cut.call:,}"
        start = max(plot.left, min(x - width(text) / 2, plot.right - width(text)))
        end = start + width(text)
        if is_named := all(end + 20 < a or b + 20 < start for a, b in taken):
            taken.append((start, end))
            yield label(text, start, top - 20, colour=ALARM)
        if is_named or len(cuts) <= 12:
            yield f'<path d="M{x:.1f} {top:.1f}v{_HEIGHT}" stroke="{ALARM}" stroke-width="2"/>'


def _mark(x: float, y: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {y:.1f}l-7 -13h14z" fill="{colour}"/>'


def _legend(thread: ThreadReport, left: float, right: float, y: float) -> tuple[list[str], float]:
    used = stack(thread, thread.calls)
    fills = {layer: colour for layer, colour in LAYER_COLOURS.items() if layer in used}
    if any(call.unlogged_tokens < 0 for call in thread.calls):
        fills["logged, but not counted by the provider"] = "url(#hatch)"
    routine = sum(cut.is_routine for cut in thread.cuts)
    marks = {cut_name("thinking_dropped"): GUIDE} if routine else {}
    if cuts := len(thread.cuts) - routine:
        marks = {count_of(cuts, "cut"): ALARM} | marks
    parts, x = list[str](), left
    for name, fill in (fills | marks).items():
        if x + 26 + width(name) > right:
            x, y = left, y + 30
        swatch = f'<rect x="{x:.1f}" y="{y - 16:.1f}" width="18" height="18" fill="{fill}"/>'
        parts += [_mark(x + 11, y, fill) if name in marks else swatch, label(name, x + 26, y)]
        x += width(name) + 54
    return parts, y
