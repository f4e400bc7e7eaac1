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
    if "opened" not in state:
        if log := os.environ.get(LOG_VARIABLE):
            _open(Path(log).name, Path(log), os.environ.get(FORMAT_VARIABLE) or None)
        else:
            state.sample = next(iter(SAMPLES))
            _open_sample()
    st.file_uploader("Upload a log", key="upload", on_change=_open_upload)
    with st.popover("Paste a log", width="stretch"), st.form("paste", border=False):
        st.text_area("JSON or JSON Lines", key="pasted", height=220, width=520)
        st.form_submit_button("Open", on_click=_open_paste, type="primary")
    st.selectbox(
        "Or pick a sample (invented)",
        SAMPLES,
        index=None,
        key="sample",
        on_change=_open_sample,
        persist_state="session",
    )
    if root := os.environ.get(ROOT_VARIABLE):
        files = logs_under(Path(root))
        st.selectbox(
            "Or a file on the server",
            files,
            index=None,
            key="file",
            on_change=_open_file,
            args=(files,),
        )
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


def _open(
    name: str, log: Path | bytes, format: str | None = None, *, invented: bool = False
) -> None:
    state = st.session_state
    state.logs_opened = state.get("logs_opened", 0) + 1
    if not invented:
        state.sample = None
    try:
        with st.spinner("Reading the log…"):
            state.opened = Workspace(name, load(log, format), invented=invented), None
    except InspectorError as error:
        state.opened = None, str(error)


def _open_sample() -> None:
    if path := SAMPLES.get(st.session_state.sample):
        _open(path.name, path, invented=True)


def _open_upload() -> None:
    if upload := st.session_state.upload:
        _open(upload.name, upload.getvalue())


def _open_paste() -> None:
    _open("pasted text", st.session_state.pasted.encode(errors="replace"))


def _open_file(files: dict[str, Path]) -> None:
    if path := files.get(st.session_state.file):
        _open(path.name, path)
