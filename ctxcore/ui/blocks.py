"""A list of blocks beside the text of the one that is picked."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from ctxcore.analysis.phrasing import clipped
from ctxcore.model import Block, Thread
from ctxcore.signals.calls import action_of
from ctxcore.ui.frame import show, table

_PAGE_CHARS = 40_000
_PREVIEW_CHARS = 110


def browse(
    thread: Thread,
    blocks: Sequence[Block],
    key: str,
    columns: Mapping[str, Sequence[Any]] | None = None,
    query: str = "",
) -> None:
    listing, reader = st.columns([3, 2])
    with listing:
        picked = pick(thread, blocks, key, columns, query, height=420)
    with reader:
        read(thread, picked, key, height=385)


def pick(
    thread: Thread,
    blocks: Sequence[Block],
    key: str,
    columns: Mapping[str, Sequence[Any]] | None = None,
    query: str = "",
    *,
    height: int,
) -> Block:
    rows = {
        "Line": [block.line for block in blocks],
        **(columns or {}),
        "Block": [_title(block) for block in blocks],
        "Tokens": [thread.tokens[block] for block in blocks],
        "Text": [_preview(block, query) for block in blocks],
    }
    # Another list under the same key would keep the old one's selected row.
    event = table(
        rows,
        key=f"{key}-{hash(tuple(blocks))}",
        on_select="rerun",
        selection_mode="single-cell",
        height=min(height, 30 * len(blocks) + 36),
        row_height=30,
        column_config={"Tokens": st.column_config.NumberColumn(format="localized")},
    )
    cells = event["selection"]["cells"]
    return blocks[cells[0][0] if cells else 0]


def read(thread: Thread, block: Block, key: str, *, height: int) -> None:
    where = f"line {block.line}" if block.line else "written by the policy"
    show(
        "note",
        f"{_title(block)} · by the {block.author} · {where} · {thread.tokens[block]:,} tokens",
    )
    text = block.text or _absent(block)
    pages = -(-len(text) // _PAGE_CHARS)
    page = (
        st.number_input(f"Page, of {pages}", 1, pages, key=f"{key}-page-{id(block)}")
        if pages > 1
        else 1
    )
    shown = text[(page - 1) * _PAGE_CHARS : page * _PAGE_CHARS]
    is_long = len(shown) > 700 or shown.count("\n") > 12
    st.code(shown, language=None, wrap_lines=True, height=height if is_long else "content")


def _title(block: Block) -> str:
    if block.kind == "text":
        return {"human": "user", "model": "reply", "agent": "parent agent"}.get(
            block.author, block.author
        )
    noun = block.kind.removeprefix("tool_").replace("_", " ")
    return (
        f"{clipped(block.name, 28)} {noun}"
        if block.kind.startswith("tool_") and block.name
        else noun
    )


def _preview(block: Block, query: str) -> str:
    if query and (at := block.text.lower().find(query.lower())) > 20:
        return "…" + clipped(block.text[at - 20 :], _PREVIEW_CHARS)
    text = action_of(block).target if block.kind == "tool_call" else block.text
    return clipped(text, _PREVIEW_CHARS) or _absent(block)


def _absent(block: Block) -> str:
    if block.kind == "media":
        return "(an image or a file, not shown)"
    return "(not readable in the log)" if block.kind in ("summary", "thinking") else "(empty)"
