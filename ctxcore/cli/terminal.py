"""A report for the terminal. Log text stays text: no markup, no control codes."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctxcore.analysis.headlines import headlines, rule_fate
from ctxcore.analysis.phrasing import clipped, count_of, cut_name
from ctxcore.analysis.report import Report, ThreadReport

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_THREADS_IN_FULL = 3
_ROWS = 12


def print_report(report: Report) -> None:
    console = Console(highlight=False)
    for thread in report.threads[:_THREADS_IN_FULL]:
        _print_thread(console, report, thread)
    rest = [
        (t.name, len(t.calls), t.peak.input_tokens, t.verdict)
        for t in report.threads[_THREADS_IN_FULL:]
    ]
    _print_table(console, ("Other threads", "Calls", "Peak", "Verdict"), rest)
    for warning in report.warnings:
        where = f"line {warning.line}: " if warning.line else ""
        console.print(_text(f"Warning: {where}{warning.message}", "yellow"))


def _print_thread(console: Console, report: Report, thread: ThreadReport) -> None:
    facts = (
        thread.name,
        report.format,
        thread.model,
        count_of(len(thread.calls), "call"),
        thread.windows,
    )
    console.print(_text(" · ".join(filter(None, facts)), "dim"))
    console.print(_text(thread.verdict, "bold"), end="\n\n")
    _print_table(console, ("Measure", "Value", ""), [tuple(figure) for figure in headlines(thread)])
    budgets = [
        (
            b.name,
            "not logged" if b.peak_tokens is None else b.peak_tokens,
            b.budget_tokens,
            b.peak_call,
        )
        for b in thread.budgets
    ]
    title = "Budget" if thread.windows == "replayed" else "Reference budget"
    _print_table(console, (title, "Peak", "Allowed", "At call"), budgets)
    cuts = [(cut_name(cut.kind), cut.call, cut.line, cut.tokens) for cut in thread.cuts]
    _print_table(console, ("Cut", "Before call", "Line", "Tokens"), cuts)
    rules = [(clipped(rule.text, 70), rule.line or "", rule_fate(rule)) for rule in thread.rules]
    _print_table(console, ("Rule", "Line", "Fate"), rules)
    for finding in thread.findings[:3]:
        console.print(_text(f"{finding.severity}: {finding.title} {finding.fix}"))
    if thread.lacks:
        console.print(_text(f"The log lacks: {'; '.join(thread.lacks)}.", "dim"))
    console.print()


def _print_table(
    console: Console, headings: tuple[str, ...], rows: Sequence[tuple[object, ...]]
) -> None:
    if not rows:
        return
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows[:_ROWS]:
        table.add_row(*(_text(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    console.print(table)
    if len(rows) > _ROWS:
        console.print(_text(f"… and {len(rows) - _ROWS:,} more: --json lists them all.", "dim"))
    console.print()


def _text(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", text), style)
