"""The sidebar: which log is open, which thread, and which rules to follow."""

import os
from itertools import islice
from pathlib import Path

import streamlit as st

from ctxcore.analysis.phrasing import count_of
from ctxcore.model import InspectorError
from ctxcore.readers import load
from ctxcore.ui.home import FORMAT_VARIABLE, LOG_VARIABLE, ROOT_VARIABLE, SAMPLES
from ctxcore.ui.workspace import Workspace

_FILES_LISTED = 500


def choose_log() -> tuple[Workspace | None, str | None]:
    """The open log, or the sentence that says why the last one did not open."""
    state = st.session_state
    if "wanted" not in state:
        log = Path(os.environ.get(LOG_VARIABLE) or next(iter(SAMPLES.values())))
        _want(log.name, log, os.environ.get(FORMAT_VARIABLE) or None)
    st.file_uploader("Upload a log", key="upload", on_change=_want_upload)
    with st.popover("Paste a log", width="stretch"), st.form("paste", border=False):
        st.text_area("JSON or JSON Lines", key="pasted", height=220, width=520)
        st.form_submit_button("Open", on_click=_want_paste, type="primary")
    state.sample = state.sample_open
    st.selectbox(
        "Or pick a sample (invented)",
        SAMPLES,
        index=None,
        key="sample",
        on_change=_want_file,
        args=("sample", SAMPLES),
    )
    if root := os.environ.get(ROOT_VARIABLE):
        files = logs_under(Path(root))
        st.selectbox(
            "Or a file on the server",
            files,
            index=None,
            key="file",
            on_change=_want_file,
            args=("file", files),
        )
    if state.wanted:
        _load_wanted()
    work, error = state.opened
    if work:
        _options(work)
    return work, error


def logs_under(root: Path) -> dict[str, Path]:
    """The JSON files in a folder, by their paths in it. A link that leads out is not followed."""
    inside = (
        path
        for path in root.rglob("*.json*")
        if path.resolve().is_relative_to(root) and path.is_file()
    )
    return {str(path.relative_to(root)): path for path in sorted(islice(inside, _FILES_LISTED))}


def _options(work: Workspace) -> None:
    threads = work.session.threads
    if len(threads) > 1:
        labels = [f"{thread.name} · {count_of(len(thread.calls), 'call')}" for thread in threads]
        index = st.selectbox(
            "Thread",
            range(len(threads)),
            index=work.thread_index,
            format_func=labels.__getitem__,
            key=f"thread-{st.session_state.logs_opened}",
        )
        if index != work.thread_index:
            work.choose_thread(index)
    typed = st.text_area(
        "Follow your own rules",
        "\n".join(work.rules),
        placeholder="Exact words from the log, one rule a line",
        key=f"rules-{st.session_state.logs_opened}",
    )
    work.rules = tuple(line.strip() for line in typed.split("\n") if line.strip())
    work.limit_tokens = st.number_input(
        "Model's limit, in tokens",
        min_value=1,
        value=work.limit_tokens,
        step=1_000,
        placeholder="From the log",
        key=f"limit-{st.session_state.logs_opened}",
    )


def _load_wanted() -> None:
    """A click can stop a run midway, so a log stays wanted until it has loaded."""
    state = st.session_state
    name, log, format = state.wanted
    try:
        with st.spinner("Reading the log…"):
            opened = Workspace(name, load(log, format), invented=log in SAMPLES.values()), None
    except InspectorError as error:
        opened = None, str(error)
    state.opened, state.logs_opened, state.wanted = opened, state.get("logs_opened", 0) + 1, None


def _want(name: str, log: Path | bytes, format: str | None = None) -> None:
    st.session_state.wanted = name, log, format
    st.session_state.sample_open = next((title for title in SAMPLES if SAMPLES[title] == log), None)


def _want_file(key: str, files: dict[str, Path]) -> None:
    if path := files.get(st.session_state[key]):
        _want(path.name, path)


def _want_upload() -> None:
    if upload := st.session_state.upload:
        _want(upload.name, upload.getvalue())


def _want_paste() -> None:
    _want("pasted text", st.session_state.pasted.encode(errors="replace"))
