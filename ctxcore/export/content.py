"""What an export says, as plain text in no format. It is the only way in, and it redacts."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxcore.analysis.headlines import headlines, rule_fate
from ctxcore.analysis.phrasing import clipped, count_of, cut_name, percent, quoted
from ctxcore.analysis.report import Report, RuleReport, ThreadReport
from ctxcore.export.redact import redact

_WARNINGS_SHOWN = 10

Cell = str | int | None


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    """Without columns it is a list, of one cell a row."""
    rows: list[list[str]]


class Content(NamedTuple):
    thread: ThreadReport
    source: str
    tables: list[Table]
    redaction: str


def describe(report: Report) -> Content:
    report, masked = redact(report)
    thread, *others = report.threads
    source = (
        report.format,
        clipped(thread.model or "", 60),
        count_of(len(thread.calls), "call"),
        f"{thread.windows} windows",
        f"{count_of(len(others), 'other thread')} not shown" if others else None,
    )
    redaction = f"Secrets and personal details redacted: {masked:,}."
    tables = [table for table in _tables(report, thread) if table.rows]
    return Content(thread, " · ".join(filter(None, source)), tables, redaction)


def _tables(report: Report, thread: ThreadReport) -> list[Table]:
    unread = [f"Line {w.line}: {w.message}" if w.line else w.message for w in report.warnings]
    if len(unread) > _WARNINGS_SHOWN:
        unread[_WARNINGS_SHOWN:] = [f"… and {len(unread) - _WARNINGS_SHOWN:,} more"]
    findings = [
        (f.severity, f.title, f.fix, f.call, ", ".join(map(str, f.lines))) for f in thread.findings
    ]
    cuts = [
        (cut_name(c.kind), c.call, str(c.line), c.tokens, c.replacement_tokens) for c in thread.cuts
    ]
    rules = [(r.text, str(r.line or ""), rule_fate(r), _evidence(r)) for r in thread.rules]
    budgets = [
        (b.name, percent(b.share), b.budget_tokens, b.peak_tokens, b.peak_call)
        for b in thread.budgets
    ]
    held_to = "Budgets" if thread.windows == "replayed" else "Reference budgets"
    return [
        _table("Figures", ("Measure", "Value", "Note"), headlines(thread)),
        _table("Findings", ("Severity", "Finding", "Fix", "Call", "Lines"), findings),
        _table("Cuts", ("Cut", "Before call", "Line", "Tokens out", "Tokens in"), cuts),
        _table("Rules", ("Rule", "Line", "Fate", "Evidence"), rules),
        _table(held_to, ("Budget", "Share", "Tokens allowed", "Peak tokens", "At call"), budgets),
        _table("What the log does not show", (), [[lack] for lack in thread.lacks]),
        _table("Warnings from reading the log", (), [[warning] for warning in unread]),
    ]


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    cells = [[f"{c:,}" if isinstance(c, int) else c or "–" for c in row] for row in rows]
    return Table(title, columns, cells)


def _evidence(rule: RuleReport) -> str | None:
    change = next((c for c in reversed(rule.life) if c.passage or c.reason), None)
    if not change:
        return None
    where = f"Call {change.call}, line {change.line}" if change.line else f"Call {change.call}"
    return ": ".join(
        filter(None, (where, change.reason, change.passage and quoted(change.passage)))
    )
