import base64
import random

import pytest

from ctxcore import Policy, analyze, load, replay
from ctxcore.analysis import analyze_thread
from tests.logs import SAMPLES, ClaudeLog, assistant, chat, prose, tool_turn, user

BLOB = base64.b64encode(random.Random(0).randbytes(600)).decode()
REMINDER = user(f"<system-reminder>{prose('r', 3)}</system-reminder>")
FAILURE = f"Error: 2 tests failed\n{prose('f', 3)}"


def noise_at_the_end(*messages):
    analysis = analyze_thread(chat(user("Go."), *messages).threads[0])
    last = analysis.report.calls[-1]
    listed = analysis.noise_at(last.number)
    assert sum(sum(causes.values()) for causes in listed.values()) == sum(last.noise.values())
    return {block.call_id: list(causes) for block, causes in listed.items()}


def idle(calls):
    return [m for n in range(calls) for m in tool_turn(f"i{n}", "ok", "wait", seconds=n)]


@pytest.mark.parametrize(
    ("messages", "noise"),
    [
        (tool_turn("a", prose(1)) + tool_turn("b", prose(1)), {"a": ["duplicate"]}),
        (tool_turn("a", "ok") + tool_turn("b", "ok"), {}),
        (
            tool_turn("a", prose(1), path="x") + tool_turn("b", prose(2), path="x"),
            {"a": ["superseded_read"]},
        ),
        (
            tool_turn("a", prose(1), path="x", page=1) + tool_turn("b", prose(2), path="x", page=2),
            {},
        ),
        (tool_turn("a", prose(1), "pay", to="x") + tool_turn("b", prose(2), "pay", to="x"), {}),
        (
            tool_turn("a", FAILURE, "sh", cmd="make") + tool_turn("b", "ok", "sh", cmd="make"),
            {"a": ["resolved_error"]},
        ),
        (tool_turn("a", FAILURE, "sh", cmd="make") + tool_turn("b", "ok", "sh", cmd="date"), {}),
        ([REMINDER, assistant("ok"), REMINDER], {"": ["repeated_injection"]}),
        (tool_turn("a", f"\x1b[32mok\x1b[0m {BLOB}"), {"a": ["filler"]}),
        (tool_turn("a", prose("parse_row")) + idle(10), {"a": ["stale"]}),
        (tool_turn("a", prose("parse_row")) + idle(9), {}),
        (
            tool_turn("a", prose("parse_row"))
            + idle(10)
            + tool_turn("z", "ok", "edit", old="parse_row"),
            {},
        ),
    ],
)
def test_each_cause_of_noise_and_its_near_miss(messages, noise):
    assert noise_at_the_end(*messages) == noise


def test_noise_looks_only_backward():
    report = analyze(
        chat(user("Go."), *tool_turn("a", prose(1)), *tool_turn("b", prose(1)))
    ).threads[0]
    assert [round(call.noise_ratio, 1) for call in report.calls] == [0, 0, 0.5]


def test_key_instructions_count_each_rule_once():
    messages = [
        {"role": "system", "content": "Be brief."},
        user("Go. Never push."),
        assistant("ok"),
    ]
    messages += [user("Always run the tests."), assistant("ok"), user("Always run the tests.")]
    last = analyze(chat(*messages), ["run the tests"]).threads[0].calls[-1]
    assert last.key_tokens == last.sections["system"] + last.sections["task"] + 5
    assert last.key_ratio == last.key_tokens / last.input_tokens


@pytest.mark.parametrize(
    ("task_lines", "unlogged", "verdict"),
    [(40, 0, "pass"), (1, 5_000, "undetermined"), (1, 0, "below")],
)
def test_the_key_verdict(task_lines, unlogged, verdict):
    messages = [user(prose("t", task_lines)), *tool_turn("a", prose("a", 100))]
    tokens = analyze(chat(*messages)).threads[0].calls[-1].input_tokens + unlogged
    session = chat(*messages, assistant("ok") | {"usage": {"prompt_tokens": tokens}})
    last = analyze(session).threads[0].calls[-1]
    assert (last.key_verdict, last.sections["unlogged"], last.counted) == (
        verdict,
        unlogged,
        "reported",
    )


@pytest.mark.parametrize(
    ("summary", "state"),
    [
        ('The user said: "keep the retry limit at 500".', "verbatim"),
        ("Work so far: the parser is ported.", "gone"),
        ("Retries are limited to 500.", "unsure"),
        ("Keep the retry limit at 5000.", "unsure"),
        ("Attempts must stay under five hundred.", "unsure"),
        ("已经完成解析器的移植，重试上限保持不变。", "unsure"),
    ],
)
def test_a_rules_fate_at_a_compaction(summary, state):
    log = ClaudeLog()
    log.user("Keep the retry limit at 500.")
    log.reply("ok")
    log.compact(summary)
    log.reply("ok")
    (rule,) = analyze(log.session()).threads[0].rules
    assert (rule.line, rule.life[0].call, rule.life[-1].state) == (1, 1, state)


def test_a_rule_that_is_said_again_comes_back():
    log = ClaudeLog()
    for _ in range(2):
        log.user("Never push.")
        log.reply("ok")
        log.compact("Nothing.")
        log.reply("ok")
    (rule,) = analyze(log.session()).threads[0].rules
    assert [(c.call, c.state) for c in rule.life] == [
        (1, "verbatim"),
        (2, "gone"),
        (3, "verbatim"),
        (4, "gone"),
    ]


def test_a_rule_on_a_rewound_branch_is_lifted_not_lost():
    log = ClaudeLog()
    log.user("Go.")
    fork = log.reply("ok")
    log.user("Never push.")
    log.reply("ok")
    log.user("Carry on.", parent=fork)
    log.reply("ok")
    report = analyze(log.session()).threads[0]
    assert (report.rules[0].life[-1].state, report.findings) == ("lifted", [])


def test_a_given_rule_keeps_its_text_and_one_never_said_is_unsure():
    report = analyze(
        chat(user("Go. never PUSH to main")), [" Never push to main! ", "use tabs"]
    ).threads[0]
    assert [(r.text, r.line, r.life[-1].state) for r in report.rules] == [
        (" Never push to main! ", 1, "verbatim"),
        ("use tabs", None, "unsure"),
    ]


def test_where_the_provider_saw_less_the_rules_are_unsure():
    messages = [user("Never push."), *tool_turn("a", prose("a", 400))]
    report = analyze(
        chat(*messages, assistant("ok") | {"usage": {"prompt_tokens": 2_048}})
    ).threads[0]
    assert report.calls[-1].sections["unlogged"] < -2_000
    assert [change.state for change in report.rules[0].life] == ["verbatim", "unsure"]
    assert report.findings[0].kind == "silent_cut"


def test_unknown_is_not_zero():
    report = analyze(chat(user("Go."), *tool_turn("a", "x"), model="home-made")).threads[0]
    assert (report.limit_tokens, report.budgets[0].peak_tokens) == (None, None)
    assert "unlogged" not in report.calls[0].sections


def test_a_limit_below_the_reported_peak_is_not_shown():
    session = chat(user("Go."), assistant("ok") | {"usage": {"prompt_tokens": 300_000}})
    assert analyze(session).threads[0].limit_tokens is None


def sample(name, rules=()):
    return analyze(load(SAMPLES / name), rules).threads[0]


def test_the_coding_sample_loses_two_rules_that_the_default_policy_keeps():
    rules = ["leave config/ alone", "cache in Redis, not the database"]
    report = sample("forgot-the-rules.jsonl", rules)
    lives = [[(change.call, change.state) for change in rule.life] for rule in report.rules[:2]]
    assert lives == [[(3, "verbatim"), (70, "gone")], [(12, "verbatim"), (70, "gone")]]
    assert (report.findings[0].kind, report.findings[0].lines) == ("rule_dropped", [12, 49, 248])
    assert (report.limit_tokens, report.usable_tokens) == (200_000, 151_987)
    replayed = replay(load(SAMPLES / "forgot-the-rules.jsonl"), Policy(window_tokens=16_000))
    after = analyze(replayed, rules).threads[0]
    assert {rule.life[-1].state for rule in after.rules} == {"verbatim"}
    assert after.limit_tokens == 16_000


def test_the_transcript_sample_is_never_called_healthy():
    report = sample("order-support-zh.json")
    assert report.verdict.startswith("This transcript does not show what was sent")
    assert 12_000 <= report.calls[7].input_tokens < 13_000


def test_the_tools_sample_blames_the_definitions():
    report = sample("tools-eat-the-window.jsonl")
    assert (report.findings[0].kind, len(report.unused_tools)) == ("window_hog", 41)


def test_the_healthy_sample_is_told_so():
    report = sample("healthy.jsonl")
    assert report.verdict.startswith("This session looks healthy")
    assert (report.findings, report.peak.key_verdict) == ([], "pass")


def test_without_a_limit_a_constant_layer_is_held_against_the_largest_input():
    messages = [{"role": "system", "content": "Be brief."}, user("Go."), *tool_turn("a", prose(1))]
    report = analyze(chat(*messages, model="home-made")).threads[0]
    assert report.budgets[0].budget_tokens == round(0.1 * report.calls[-1].input_tokens)
