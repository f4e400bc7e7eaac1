"""Measures token counting against providers' own counts.

CTXINSPECT_CORPUS=<folder with logs/ and token-truth/> python -m benchmarks.tokens
"""

import csv
import json
import os
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from ctxcore.model import Thread
from ctxcore.readers import READERS, load
from ctxcore.readers.records import Warnings, read_records
from ctxcore.tokens import call_sizes, size_thread
from ctxcore.tokens.encoding import count_tokens
from ctxcore.tokens.families import family_of

Drifts = list[float]


class Miss(NamedTuple):
    share: float
    """The count's distance from the provider's, as a share of the provider's."""
    has_tools: bool


def request_misses(corpus: Path, provider: str) -> list[Miss]:
    misses: list[Miss] = []
    for line in (corpus / "token-truth" / f"{provider}.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        request, truth = row["request"], row["prompt_tokens"]
        counted = call_sizes(load(json.dumps(request).encode()).threads[0])[-1].input_tokens
        has_tools = bool(request.get("tools") or request.get("functions"))
        misses.append(Miss(abs(counted - truth) / truth, has_tools))
    return misses


def within(misses: list[Miss], share: float) -> float:
    return sum(miss.share <= share for miss in misses) / len(misses)


def real_logs(corpus: Path, format: str) -> dict[str, Thread]:
    """Each real log's first thread as its reader made it, so with only the log's own cuts."""
    threads: dict[str, Thread] = {}
    with (corpus / "logs" / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            if row["kind"] == "real" and row["file"].startswith(f"{format}/"):
                with (corpus / "logs" / row["file"]).open("rb") as log:
                    warnings = Warnings()
                    read = READERS[format].read(read_records(log, warnings), warnings)
                threads[Path(row["file"]).stem] = next(t for t in read if t.calls)
    return threads


def drifts(raw: Thread, sized: Thread, only: Container[int] | None = None) -> Drifts:
    """For each stretch between marked cuts, the range of `unlogged` over its peak input.

    A stretch of one call cannot drift, and is left out.
    """
    marks = sorted(cut.call for cut in raw.cuts)
    stretches: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for call, size in zip(sized.calls, call_sizes(sized), strict=True):
        if call.usage and (only is None or call.number in only):
            stretch = stretches[bisect_right(marks, call.number)]
            stretch.append((size.unlogged_tokens, size.input_tokens))
    columns = (zip(*stretch, strict=True) for stretch in stretches.values() if len(stretch) > 1)
    return [(max(unlogged) - min(unlogged)) / max(inputs) for unlogged, inputs in columns]


def plain(raw: Thread) -> Drifts:
    tokens = {block: count_tokens(block.text, "o200k_base") for block in raw.blocks}
    return drifts(raw, replace(raw, tokens=tokens))


def fitted(raw: Thread) -> Drifts:
    return drifts(raw, size_thread(raw))


def fitted_on(raw: Thread, numbers: Container[int]) -> Thread:
    """The whole thread, sized with weights that saw the usage of only these calls."""
    calls = tuple(c if c.number in numbers else replace(c, usage=None) for c in raw.calls)
    blind = size_thread(replace(raw, calls=calls))
    return size_thread(replace(raw, calibration=blind.calibration or family_of(raw.model).weights))


def unfitted(raw: Thread) -> Drifts:
    return drifts(raw, fitted_on(raw, ()))


def halves(raw: Thread) -> tuple[range, range]:
    middle = len(raw.calls) // 2 + 1
    return range(1, middle), range(middle, len(raw.calls) + 1)


def held_out(raw: Thread) -> Drifts:
    first, second = halves(raw)
    return drifts(raw, fitted_on(raw, second), first) + drifts(raw, fitted_on(raw, first), second)


def fitted_halves(raw: Thread) -> Drifts:
    """What to hold `held_out` against, as halving a thread shortens a stretch."""
    sized = size_thread(raw)
    return [drift for half in halves(raw) for drift in drifts(raw, sized, half)]


METHODS: dict[str, Callable[[Thread], Drifts]] = {
    "plain tiktoken": plain,
    "default weights": unfitted,
    "fitted": fitted,
    "halves, fitted on all": fitted_halves,
    "halves, held out": held_out,
}


def print_requests(corpus: Path, provider: str) -> None:
    misses = request_misses(corpus, provider)
    print(f"\n{provider + ' requests':24}count  within 2%  within 10%  median miss  90th centile")
    for label, group in (("all", misses), ("with tools", [m for m in misses if m.has_tools])):
        shares = [miss.share for miss in group]
        print(
            f"  {label:22}{len(group):5}{within(group, 0.02):11.1%}{within(group, 0.1):12.1%}"
            f"{median(shares):13.1%}{quantiles(shares, n=10)[-1]:14.1%}"
        )


def print_drifts(corpus: Path, format: str) -> None:
    logs = real_logs(corpus, format)
    print(f"\n{format + ' drift':24}logs  stretches  median stretch  median of each log's worst")
    for label, method in METHODS.items():
        by_log = [found for found in map(method, logs.values()) if found]
        every = [drift for found in by_log for drift in found]
        print(
            f"  {label:22}{len(by_log):4}{len(every):11}{median(every):16.2%}"
            f"{median(map(max, by_log)):28.2%}"
        )
    for name, raw in logs.items():
        sized = size_thread(raw)
        drops = sum(cut.kind == "thinking_dropped" for cut in sized.cuts)
        notes = [f"{drift:.1%}" for drift in drifts(raw, sized)]
        notes += [f"thinking dropped x{drops}"] * bool(drops)
        notes += [
            f"{c.unseen_tokens:,} unseen at line {c.line}" for c in sized.cuts if c.unseen_tokens
        ]
        print(f"    {name:48}{'  '.join(notes)}")


def main() -> None:
    corpus = Path(os.environ.get("CTXINSPECT_CORPUS") or sys.exit(__doc__))
    for provider in ("openai", "anthropic"):
        print_requests(corpus, provider)
    for format in ("claude-code", "codex"):
        print_drifts(corpus, format)


if __name__ == "__main__":
    main()
