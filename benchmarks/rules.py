"""Measures the rule finder and the verdicts against the corpus's model-made labels.

CTXINSPECT_CORPUS=FOLDER python benchmarks/rules.py
"""

import csv
import json
import os
from collections import Counter
from functools import cache
from pathlib import Path

from ctxcore import analyze, load
from ctxcore.analysis.survival import find_doubt
from ctxcore.model import Block, Session, UnreadableLog
from ctxcore.signals.rules import find_rules
from ctxcore.signals.wording import Phrases

CORPUS = Path(os.environ["CTXINSPECT_CORPUS"])


@cache
def session(name: str) -> Session | None:
    try:
        return load(CORPUS / "logs" / name)
    except UnreadableLog:
        return None


def rows(name: str) -> list[dict]:
    lines = (CORPUS / "labels" / name).read_text(encoding="utf-8").splitlines()
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in lines]
    table = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [row for row in table if "unclear" not in row.values() and session(row["file"])]


def f1(title: str, pairs: list[tuple[bool, bool]]) -> None:
    seen = Counter(pairs)
    hits, false, missed = seen[True, True], seen[False, True], seen[True, False]
    score = 2 * hits / (2 * hits + false + missed)
    print(
        f"{title}: F1 {score:.2f} ({hits} found, {missed} missed, {false} false, of {len(pairs)})"
    )


def real_message(row: dict) -> tuple[bool, bool]:
    blocks = (b for t in session(row["file"]).threads for b in t.blocks)
    return row["label"] == "rule", any(find_rules(b) for b in blocks if b.line == int(row["line"]))


def real_fate(row: dict) -> tuple[str, str]:
    thread = analyze(session(row["file"]), [row["rule_text"]]).threads[0]
    cut = min(thread.cuts, key=lambda cut: abs(cut.line - int(row["cut_line"])))
    rule = next((rule for rule in thread.rules if rule.given), None)
    change = rule and rule.at(cut.call)
    return row["fate"], change.state if change else "unsure"


def written_fate(row: dict) -> tuple[str, str]:
    label = "kept" if row["kept"] else "lost"
    if Phrases([row["instruction"]]).held_by(row["summary"]):
        return label, "verbatim"
    summary = Block("summary", "harness", "user", row["summary"], line=1)
    return label, "unsure" if find_doubt(row["instruction"], [summary]) else "gone"


def main() -> None:
    f1("Real messages", [real_message(row) for row in rows("real-messages.tsv")])
    written = (
        (row["standing"], bool(find_rules(Block("text", "human", "user", row["text"]))))
        for row in rows("written-rules.jsonl")
    )
    f1("Written messages", list(written))
    for name, fate in (("real-survival.tsv", real_fate), ("written-survival.jsonl", written_fate)):
        print(f"{name} (label, state):")
        for (label, state), times in sorted(Counter(map(fate, rows(name))).items()):
            print(f"  {label:12} {state:9} {times}")


if __name__ == "__main__":
    main()
