"""One call's evidence, down to the log's line."""

from collections.abc import Callable

import streamlit as st

from ctxcore.analysis import Analysis
from ctxcore.analysis.lifelines import KEY_SECTIONS
from ctxcore.analysis.phrasing import count_of, cut_name, percent
from ctxcore.model import Block
from ctxcore.ui import blocks
from ctxcore.ui.frame import show, table


def summary(analysis: Analysis, number: int) -> str:
    report = analysis.report
    call = report.calls[number - 1]
    verb = "saw" if report.windows == "recorded" and not call.pending else "would see"
    parts = call.layers | {"unlogged": call.unlogged_tokens}
    largest = max(parts, key=parts.__getitem__)
    name = "text that the log lacks" if largest == "unlogged" else f"the {largest} layer"
    share = percent(parts[largest] / max(call.input_tokens, call.logged_tokens, 1))
    said = (
        f"Call {number} {verb} {call.input_tokens:,} tokens "
        f"({call.counted}), {share} of them {name}"
    )
    if cuts := [cut for cut in report.cuts if cut.call == number]:
        kind = cut_name(max(cuts, key=lambda cut: cut.tokens).kind)
        said += f"; {sum(cut.tokens for cut in cuts):,} left just before it, at the {kind}"
    return f"{said}."


def window(analysis: Analysis, number: int) -> None:
    stays = analysis.thread.window(number)
    call = analysis.report.calls[number - 1]
    query = st.text_input(
        "Search this window",
        key="search",
        placeholder="Search this window",
        label_visibility="collapsed",
        persist_state="session",
    ).strip()
    found = [stay for stay in stays if query.lower() in stay.block.text.lower()] if query else stays
    if found:
        sections = {"Section": [stay.section for stay in found]}
        blocks.browse(analysis.thread, [stay.block for stay in found], "window", sections, query)
    elif query:
        _elsewhere(analysis, query)
    sizes = ", ".join(f"{name} {tokens:,}" for name, tokens in call.sections.items())
    listed = f"{len(found)} of " if query else ""
    show(
        "note",
        f"{listed}{count_of(len(stays), 'block')}, in order; the call "
        f"is at line {call.line}. Tokens: {sizes}. Click a row to read it.",
    )


def changes(analysis: Analysis, number: int) -> None:
    thread, calls = analysis.thread, analysis.report.calls
    before, now = ({stay.block: None for stay in thread.window(n)} for n in (number - 1, number))
    changed = {b: "+ entered" for b in now if b not in before} | {
        b: "− left" for b in before if b not in now
    }
    growth = calls[number - 1].input_tokens - (calls[number - 2].input_tokens if number > 1 else 0)
    entered = sum(block in now for block in changed)
    show(
        "text",
        f"{count_of(entered, 'block')} entered, {len(changed) - entered:,} left and "
        f"{len(now) - entered:,} stayed: {growth:+,} tokens.",
    )
    if changed:
        blocks.browse(thread, list(changed), "changes", {"Change": list(changed.values())})


def cuts(analysis: Analysis, number: int) -> None:
    """What left at a cut, beside what replaced it. It opens on the cut nearest to the call."""
    thread, reports = analysis.thread, analysis.report.cuts
    if not reports:
        assumed = thread.windows == "assumed"
        show(
            "text",
            "A transcript does not show its cuts: replay it." if assumed else "Nothing was cut.",
        )
        return
    labels = [
        f"Before call {cut.call}: {cut_name(cut.kind)}, {cut.tokens:,} tokens (line {cut.line})"
        for cut in reports
    ]
    nearest = min(reports, key=lambda cut: (abs(cut.call - number), -cut.tokens))
    index = st.selectbox(
        "Cut",
        range(len(reports)),
        reports.index(nearest),
        format_func=labels.__getitem__,
        key=f"cut-{id(thread)}-{number}",
        label_visibility="collapsed",
    )
    cut, report = thread.cuts[index], reports[index]
    if not cut.left:
        show("text", "The log does not say what left.")
    left, right = st.columns(2)
    picked: Block | None = None
    if cut.left:
        with left:
            show("text", f"Left: {count_of(len(cut.left), 'block')}, {report.tokens:,} tokens")
            # The user's words first: they are what people come looking for.
            order = sorted(cut.left, key=lambda block: not block.is_input)
            picked = blocks.pick(thread, order, "left", height=215)
            blocks.read(thread, picked, "left", height=260)
    with right:
        own = [block for block in cut.entered if picked and block.original is picked.original]
        size = (
            "of unknown size"
            if report.replacement_tokens is None
            else f"{report.replacement_tokens:,} tokens"
        )
        show(
            "text",
            f"Took its place: {count_of(len(cut.entered), 'block')}, {size}"
            if cut.entered
            else "Nothing took its place.",
        )
        if shown := own or sorted(cut.entered, key=lambda block: block.kind != "summary"):
            block = (
                blocks.pick(thread, shown, "entered", height=150) if len(shown) > 1 else shown[0]
            )
            blocks.read(thread, block, "entered", height=490 if len(shown) == 1 else 325)


def noise(analysis: Analysis, number: int) -> None:
    call = analysis.report.calls[number - 1]
    causes = ", ".join(
        f"{cause.replace('_', ' ')} {tokens:,}" for cause, tokens in call.noise.items()
    )
    show(
        "text",
        f"Noise is {percent(call.noise_ratio)} of the logged "
        f"input{': ' if causes else ''}{causes}.",
    )
    rows = [
        (b, cause, n)
        for b, by_cause in analysis.noise_at(number).items()
        for cause, n in by_cause.items()
    ]
    rows.sort(key=lambda row: (row[1] == "stale", -row[2], row[0].line or 0))
    if rows:
        columns = {
            "Cause": [row[1].replace("_", " ") for row in rows],
            "Noise": [row[2] for row in rows],
        }
        blocks.browse(analysis.thread, [row[0] for row in rows], "noise", columns)
    if unused := analysis.report.unused_tools:
        show("note", f"Never called, and not in the ratio: {', '.join(unused)}.")


def key_instructions(analysis: Analysis, number: int) -> None:
    call = analysis.report.calls[number - 1]
    verdict = {
        "pass": "which meets 15%",
        "below": "below 15%",
        "undetermined": "but the unlogged text could bring them to 15%",
    }[call.key_verdict]
    show(
        "text",
        f"Key instructions are {call.key_tokens:,} tokens, "
        f"{percent(call.key_ratio)} of the input, {verdict}.",
    )
    if rules := analysis.key_rules_at(number):
        table([{"Rule": text, "Tokens": tokens} for text, tokens in rules.items()])
    if stays := [stay for stay in analysis.thread.window(number) if stay.section in KEY_SECTIONS]:
        sections = {"Section": [stay.section for stay in stays]}
        blocks.browse(analysis.thread, [stay.block for stay in stays], "key", sections)


def _elsewhere(analysis: Analysis, query: str) -> None:
    stays = [stay for stay in analysis.thread.stays if query.lower() in stay.block.text.lower()]
    if not stays:
        show("text", "No call of this thread has those words.")
        return
    first, last = min(stay.start for stay in stays), max(stay.end for stay in stays) - 1
    show(
        "text",
        f"Not in this window. The words first appear at call {first}, and last at call {last}.",
    )


VIEWS: dict[str, Callable[[Analysis, int], None]] = {
    "Blocks": window,
    "Changes": changes,
    "Cuts": cuts,
    "Noise": noise,
    "Key instructions": key_instructions,
}
