"""The words for figures, so that a page, the CLI and an export say the same."""

_CUT_NAMES = {
    "trim": "trimming of results",
    "stub": "removal of old results",
    "dropped": "dropping of old turns",
    "user_words": "cut of the user's messages",
    "replaced": "change of prompt or tools",
    "thinking_dropped": "dropping of reasoning",
    "unexplained": "unexplained fall",
}


def cut_name(kind: str) -> str:
    return _CUT_NAMES.get(kind, kind)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(ratio: float) -> str:
    """A small ratio never reads as zero."""
    if 0 < ratio < 0.001:
        return "<0.1%"
    return f"{ratio:.1%}" if 0 < ratio < 0.2 else f"{ratio:.0%}"


def short(tokens: float) -> str:
    """950, 12.4k, 155k, 1M."""
    if abs(tokens) >= 999_500:
        return f"{tokens / 1e6:.3g}M"
    return f"{tokens / 1e3:.3g}k" if abs(tokens) >= 1_000 else f"{tokens:.0f}"


def clipped(text: str, chars: int) -> str:
    """One line of at most about `chars`."""
    line = " ".join(text[: chars * 8].split())
    return line if len(line) <= chars else f"{line[: chars - 1].rstrip()}…"


def quoted(text: str) -> str:
    """A rule in full: an export redacts the whole text, and could not match half a secret."""
    line = " ".join(text.split()).rstrip(".。")
    if '"="' in line:
        # A question with the user's answer, as Claude Code logs it.
        line = line.replace('"="', " → ").strip('"')
    return f"“{line}”"
