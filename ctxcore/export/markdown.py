"""The report as Markdown, in which log text makes no link, image, mention or HTML."""

import re
from collections.abc import Sequence

from ctxcore.export.content import Content

_PIECE = re.compile(r"(?P<word>[\w@#:/.%+=?~-]*[\w/])|[\w@#:/.%+=?~-]+|.", re.ASCII)
# Renderers link addresses, mentions and issue numbers even when escaped, but never in code.
_LINKABLE = re.compile(r"//|@|#\d|www\.|\.[a-z]{2}|\d\.\d+\.\d", re.IGNORECASE)
_MARKUP = re.compile(r"[\\*_\[\]|~$#{}]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;"})
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?=[ -]|$)")


def page(content: Content) -> str:
    lines = ["# Context report", "", f"**{_text(content.thread.verdict)}**", ""]
    lines += [_text(content.source), ""]
    for title, columns, rows in content.tables:
        lines += [f"## {title}", ""]
        if columns:
            lines += [_row(columns), "|---" * len(columns) + "|", *map(_row, rows), ""]
        else:
            lines += [*(f"- {_text(item)}" for (item,) in rows), ""]
    return "\n".join([*lines, f"{content.redaction} Made by Context Inspector.", ""])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    def escaped(piece: re.Match[str]) -> str:
        if piece["word"] and _LINKABLE.search(piece[0]):
            return f"`{piece[0]}`"
        return _MARKUP.sub(r"\\\g<0>", piece[0]).translate(_ENTITIES)

    return _LIST_MARKER.sub(r"\1\\\2", _PIECE.sub(escaped, text))
