"""What every page has: its title, the sidebar, and its answer in a sentence."""

from html import escape
from pathlib import Path
from typing import Any

import streamlit as st

from ctxcore.analysis.phrasing import clipped, count_of
from ctxcore.readers import READERS
from ctxcore.ui.source import choose_log
from ctxcore.ui.workspace import Workspace

PAGES = {
    "Overview": ("pages/overview.py", ":material/stacked_line_chart:"),
    "Window": ("pages/window.py", ":material/view_agenda:"),
    "Tune": ("pages/tune.py", ":material/tune:"),
}
_SHORT_ANSWER_CHARS = 170
_HERE = Path(__file__).parent


def open_page(title: str) -> Workspace:
    """A page may be the server's first request, so each one sets everything up."""
    # A Material icon as the page's icon would be fetched from Google.
    icon = (_HERE / "icon.svg").read_text(encoding="utf-8")
    st.set_page_config(f"{title} · Context Inspector", icon, "wide", 270)
    st.html(_HERE / "style.css")
    with st.sidebar:
        show("brand", "Context Inspector")
        with st.container(gap="xsmall"):
            for label, (script, symbol) in PAGES.items():
                st.page_link(script, label=label, icon=symbol, width="stretch")
        work, error = choose_log()
    if work is None:
        show("lead", error or "")
        st.caption("Upload, paste or pick another log in the sidebar.")
        st.stop()
    return work


def lead(work: Workspace, answer: str) -> None:
    thread, warnings = work.thread, work.session.warnings
    facts = (
        clipped(work.name, 60),
        "invented sample" if work.invented else None,
        READERS[work.session.format].title,
        thread.name if len(work.session.threads) > 1 else None,
        thread.model,
        count_of(len(thread.calls), "call"),
        count_of(len(warnings), "reading warning") if warnings else None,
    )
    size = "lead" if len(answer) <= _SHORT_ANSWER_CHARS else "lead long"
    st.html(_tag("source", " · ".join(filter(None, facts))) + _tag(size, answer))


def table(rows: object, **options: Any) -> Any:
    """A data frame, whose cells are plain text."""
    return st.dataframe(rows, placeholder="", **options)  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]


def show(style: str, *texts: str) -> None:
    """Show log text as text. Markdown, captions and labels would fetch the URLs in it."""
    st.html("".join(_tag(style, text) for text in texts))


def _tag(style: str, text: str) -> str:
    return f'<div class="ci-{style}">{escape(text)}</div>'
