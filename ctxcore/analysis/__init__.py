"""Measures a session, recorded or replayed, and says what stands out."""

from collections.abc import Sequence

from ctxcore.analysis.measure import Analysis, analyze_thread
from ctxcore.analysis.report import Report, WarningReport
from ctxcore.model import Session
from ctxcore.policy import Policy

__all__ = ["Analysis", "Report", "analyze", "analyze_thread"]


def analyze(session: Session, rules: Sequence[str] = (), policy: Policy | None = None) -> Report:
    """Every measure for every call. `rules` are followed beside those that are found.

    A replayed session is held against its own policy; a recorded one against the shares of
    `policy`, by default `Policy()`.
    """
    replayed = session.policy if isinstance(session.policy, Policy) else None
    rules = [rules] if isinstance(rules, str) else rules
    return Report(
        format=session.format,
        policy=replayed,
        warnings=[WarningReport(line=w.line, message=w.message) for w in session.warnings],
        threads=[analyze_thread(t, rules, replayed or policy).report for t in session.threads],
    )
