"""Parts of a report that more than one page shows."""

from html import escape

import streamlit as st

from ctxcore.analysis.headlines import headlines, rule_fate
from ctxcore.analysis.phrasing import count_of
from ctxcore.analysis.report import Finding, ThreadReport
from ctxcore.ui.frame import show, table

_FINDINGS_UP_FRONT = 3
_LINES_NAMED = 6


def tiles(report: ThreadReport, before: ThreadReport | None = None) -> None:
    earlier = (
        [f"<small>{escape(h.value)} → </small>" for h in headlines(before)] if before else [""] * 4
    )
    cards = (
        f'<div class="ci-tile"><div>{label}</div><div class="ci-value">{was}{escape(value)}</div>'
        f'<div class="ci-note">{escape(note)}</div></div>'
        for (label, value, note), was in zip(headlines(report), earlier, strict=True)
    )
    st.html(f'<div class="ci-tiles">{"".join(cards)}</div>')


def findings(report: ThreadReport) -> None:
    show("heading", "Findings")
    cards = [_finding(finding) for finding in report.findings]
    if not cards:
        show("note", "Nothing stands out.")
        return
    st.html("".join(cards[:_FINDINGS_UP_FRONT]))
    if rest := cards[_FINDINGS_UP_FRONT:]:
        with st.expander(count_of(len(rest), "more finding")):
            st.html("".join(rest))


def rules(report: ThreadReport) -> None:
    show("heading", "Rules")
    if not report.rules:
        show("note", "No sentence reads as a rule. Name your own in the sidebar to follow them.")
        return
    rows = [
        {
            "Now": rule.life[-1].state,
            "Rule": rule.text,
            "Line": rule.line,
            "Life": rule_fate(rule),
            "Why unsure": rule.life[-1].reason if rule.life[-1].state == "unsure" else None,
            "Closest passage": rule.life[-1].passage,
        }
        for rule in sorted(report.rules, key=lambda rule: (not rule.given, rule.life[-1].state))
    ]
    filled = [column for column in rows[0] if any(row[column] for row in rows)]
    table(rows, column_order=filled)


def _finding(finding: Finding) -> str:
    lines = ", ".join(map(str, finding.lines[:_LINES_NAMED]))
    where = f"{'line' if len(finding.lines) == 1 else 'lines'} {lines}"
    note = escape(f"{finding.severity.capitalize()} · {where} · {finding.fix}")
    return (
        f'<div class="ci-finding {finding.severity}">'
        f'<div class="ci-text">{escape(finding.title)}</div><div class="ci-note">{note}</div></div>'
    )
