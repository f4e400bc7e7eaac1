import random
from collections import Counter
from dataclasses import replace

import pytest

from ctxcore.model import Block, Calibration, Recorder, Usage
from ctxcore.tokens import TokenCounter, call_sizes, size_thread, units

CLAUDE = "claude-sonnet-4-5"
PROMPT_TOKENS = 18_000
TRUE_WEIGHTS = Calibration(
    per_token=1.45, per_line=0.5, per_tool_call=40, per_tool_result=15, per_thinking=10
)
WORDS = ["order", "the", "retryLimit", "=", "(42)", "\n", "cache.get(key)", "of", "失败", "queue"]


class Provider:
    """Writes a thread, and reports usage by weights of its own and a prompt that is not logged."""

    def __init__(self, model=CLAUDE, weights=TRUE_WEIGHTS):
        self.model, self.counter = model, TokenCounter(model, weights)
        self.recorder, self.random = Recorder(), random.Random(7)
        self.input_tokens, self.thinking_tokens = PROMPT_TOKENS, 0
        self.say()

    def text(self, words):
        return " ".join(self.random.choices(WORDS, k=words))

    def say(self, drop_thinking=False):
        if drop_thinking:
            self.input_tokens, self.thinking_tokens = self.input_tokens - self.thinking_tokens, 0
        block = Block("text", "human", "user", self.text(15))
        self.recorder.append([block])
        self.input_tokens += self.counter.block(block)

    def turns(self, count, *, think=0, shown=1.0, redact=False, output=None):
        for _ in range(count):
            call = Block("tool_call", "model", "assistant", self.text(10), name="run")
            text = self.text(self.random.randint(100, 900))
            result = Block("tool_result", "tool", "tool", text, answers=call)
            logged = [call, replace(result, text="REDACTED") if redact else result]
            reply_tokens = self.counter.block(call)
            if think:
                thought = Block("thinking", "model", "assistant", self.text(think))
                reply_tokens += self.counter.block(thought)
                self.thinking_tokens += self.counter.block(thought)
                text = thought.text[: int(len(thought.text) * shown)]
                logged.insert(0, replace(thought, text=text))
            usage = Usage(self.input_tokens, output or reply_tokens)
            self.recorder.call(10 * (len(self.recorder.calls) + 1), usage, self.model)
            self.recorder.append(logged)
            self.input_tokens += reply_tokens + self.counter.block(result)
        return self

    def raw(self):
        return self.recorder.finish("main", "recorded")

    def sized(self):
        thread = size_thread(self.raw())
        counter = TokenCounter(thread.model, thread.calibration)
        assert thread.tokens == {block: counter.block(block) for block in thread.blocks}
        assert {event for event in thread.events if isinstance(event, Block)} <= set(thread.blocks)
        assert [cut.call for cut in thread.cuts] == sorted(cut.call for cut in thread.cuts)
        return thread


def unlogged(thread):
    return [size.unlogged_tokens for size in call_sizes(thread)]


def drift(thread):
    peak = max(size.input_tokens for size in call_sizes(thread))
    return (max(unlogged(thread)) - min(unlogged(thread))) / peak


def test_the_fit_finds_the_providers_ratio_and_leaves_the_prompt_unlogged():
    thread = Provider().turns(60).sized()
    assert drift(thread) < 0.003
    assert unlogged(thread)[0] == pytest.approx(PROMPT_TOKENS, abs=20)
    assert not thread.cuts


def test_three_calls_stay_near_the_defaults():
    provider = Provider().turns(1)
    provider.input_tokens += 400
    thread = provider.turns(2).sized()
    for text in ("A plain sentence of English words. " * 20, "中文句子。" * 50, "x = f(y);\n" * 50):
        ratio = TokenCounter(CLAUDE, thread.calibration).text(text) / TokenCounter(CLAUDE).text(
            text
        )
        assert 0.7 < ratio < 1.4


def test_a_jump_stays_a_gap():
    provider = Provider().turns(20)
    provider.input_tokens += 9_000
    series = unlogged(provider.turns(20).sized())
    assert series[-1] - series[0] == pytest.approx(9_000, abs=300)


def test_some_redacted_results_do_not_move_the_weights():
    thread = Provider().turns(15).turns(10, redact=True).turns(15).sized()
    series = unlogged(thread)
    assert series[15] - series[0] == pytest.approx(0, abs=300)
    assert series[25] - series[15] > 5_000


def test_a_wholly_redacted_log_is_not_fitted():
    assert Provider().turns(30, redact=True).sized().calibration is None


def test_a_silently_sliding_window_is_not_fitted_away():
    provider = Provider()
    for _ in range(30):
        provider.turns(1).input_tokens = PROMPT_TOKENS
    thread = provider.sized()
    assert thread.calibration is None
    assert unlogged(thread)[-1] < -5_000


def test_an_exact_tokenizer_is_calibrated_only_if_the_usage_disagrees():
    assert Provider("gpt-4o", None).turns(30).sized().calibration is None
    assert drift(Provider("gpt-4o").turns(30).sized()) < 0.01


def test_a_given_calibration_is_kept():
    given = Calibration(per_token=2)
    assert size_thread(replace(Provider().turns(9).raw(), calibration=given)).calibration == given


@pytest.mark.parametrize("shown", [0, 0.1])
def test_hidden_thinking_is_sized_by_the_reported_output(shown):
    provider = Provider().turns(30, think=500, shown=shown)
    thread = provider.sized()
    sizes = [thread.tokens[block] for block in thread.blocks if block.kind == "thinking"]
    assert sum(sizes[:-1]) == pytest.approx(provider.thinking_tokens * 29 / 30, rel=0.03)
    assert drift(thread) < 0.005


def test_a_partial_output_count_is_not_believed():
    thread = Provider().turns(10, think=500, shown=0, output=2).sized()
    assert all(block.hidden_tokens is None for block in thread.blocks)


@pytest.mark.parametrize("dropped", [True, False])
def test_the_usage_decides_whether_thinking_left(dropped):
    provider = Provider()
    for _ in range(3):
        provider.turns(5, think=300).say(drop_thinking=dropped)
    thread = provider.turns(2).sized()
    expected = [("thinking_dropped", call, 5) for call in (6, 11, 16)] if dropped else []
    assert [(cut.kind, cut.call, len(cut.left)) for cut in thread.cuts] == expected
    assert sum(stay.block.kind == "thinking" for stay in thread.window(17)) == (
        0 if dropped else 15
    )
    assert drift(thread) < 0.01


def test_dropped_thinking_is_not_cut_again_by_a_compaction():
    provider = Provider().turns(8, think=300)
    provider.say(drop_thinking=True)
    provider.turns(3, think=300)
    provider.recorder.cut("compaction", 115, provider.recorder.in_order())
    provider.input_tokens = PROMPT_TOKENS
    thread = provider.turns(3).sized()
    assert [cut.kind for cut in thread.cuts] == ["thinking_dropped", "compaction"]
    assert Counter(block for cut in thread.cuts for block in cut.left).most_common(1)[0][1] == 1


def test_a_fall_with_no_marker_is_an_unexplained_cut():
    provider = Provider().turns(20, think=50)
    provider.say()
    provider.input_tokens -= 15_000
    (cut,) = provider.turns(5).sized().cuts
    assert (cut.kind, cut.call, cut.line, cut.left) == ("unexplained", 21, 210, ())
    assert cut.unseen_tokens == pytest.approx(15_000, abs=150)


def test_a_change_of_model_is_no_unexplained_cut():
    provider = Provider().turns(20)
    provider.model, provider.input_tokens = "gpt-5", provider.input_tokens - 15_000
    assert not provider.turns(5).sized().cuts


def test_usage_on_the_last_call_alone():
    raw = Provider("gpt-4o", None).turns(5).raw()
    calls = (*(replace(call, usage=None) for call in raw.calls[:-1]), raw.calls[-1])
    thread = size_thread(replace(raw, calls=calls))
    sizes = call_sizes(thread)
    assert thread.calibration is None
    assert [size.counted for size in sizes] == ["tokenized"] * 4 + ["reported"]
    assert sizes[-1].input_tokens == raw.calls[-1].usage.input_tokens


def test_calls_without_usage_are_bridged():
    raw = Provider().turns(61).raw()
    calls = tuple(call if call.number % 3 == 1 else replace(call, usage=None) for call in raw.calls)
    sizes = call_sizes(size_thread(replace(raw, calls=calls)))
    assert sizes[-2].counted == "estimated"
    assert sizes[-2].input_tokens == pytest.approx(raw.calls[-2].usage.input_tokens, rel=0.005)


def test_each_distinct_text_is_counted_once(monkeypatch):
    counted = Counter()
    monkeypatch.setattr(units, "count_tokens", lambda text, _: counted.update([text]) or 1)
    size_thread(Provider().turns(10, redact=True).raw())
    assert counted["REDACTED"] == 1
