from statistics import median

import pytest

from benchmarks.tokens import fitted, held_out, real_logs, request_misses, within
from ctxcore.readers import load
from ctxcore.tokens import call_sizes, size_thread


def test_openai_requests_are_within_two_percent(corpus):
    misses = request_misses(corpus, "openai")
    assert within(misses, 0.02) >= 0.9
    assert within([miss for miss in misses if miss.has_tools], 0.02) >= 0.9


def test_claude_requests_are_estimated_roughly(corpus):
    assert median(miss.share for miss in request_misses(corpus, "anthropic")) <= 0.12


@pytest.mark.parametrize("format", ["claude-code", "codex"])
@pytest.mark.parametrize("method", [fitted, held_out])
def test_unlogged_barely_drifts_between_cuts(corpus, format, method):
    logs = real_logs(corpus, format).values()
    assert median(drift for raw in logs for drift in method(raw)) <= 0.015


def test_an_unmarked_fall_is_found(corpus):
    thread = load(corpus / "logs/claude-code/entireio__microcompact-1x.jsonl").threads[0]
    (cut,) = (cut for cut in thread.cuts if cut.kind == "unexplained")
    assert cut.line == 154
    assert 42_000 < cut.unseen_tokens < 45_000


def test_codex_needs_no_calibration_and_only_drops_thinking(corpus):
    for raw in real_logs(corpus, "codex").values():
        thread = size_thread(raw)
        assert thread.calibration is None
        assert {cut.kind for cut in thread.cuts} == {"compaction", "thinking_dropped"}


def test_a_long_stored_completion_matches_its_usage(corpus):
    thread = load(corpus / "logs/openai-chat/nilenso__stored-completion.json").threads[0]
    last = call_sizes(thread)[-1]
    assert last.counted == "reported"
    assert abs(last.unlogged_tokens) < 0.005 * last.input_tokens
