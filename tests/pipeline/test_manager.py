import json
import re
from itertools import pairwise

import pytest
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionMessage

from ctxcore import ContextManager, Policy, analyze, replay
from ctxcore.model import InvalidMessage, WindowOverflow
from tests.logs import ClaudeLog, assistant, chat, prose, texts, tool_turn, user
from tests.pipeline.agent import run, small, working


def test_a_conversation_that_fits_comes_back_unchanged():
    image = {"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}
    messages = [{"role": "system", "content": "Be brief."}, *working(3)]
    messages.append(user([{"type": "text", "text": "And this?"}, image]) | {"name": "ops"})
    assert run(messages, Policy()).build() == messages


def test_old_turns_become_one_summary_after_the_task_and_the_users_words_stay():
    sent = run(working(60), small()).build()
    assert [message["role"] for message in sent[:4]] == ["user", "user", "user", "assistant"]
    assert (sent[0], sent[2]) == (user("Port the parser."), user("Don't touch vendor/."))
    assert re.match(
        r"\[Summary of \d+ earlier turns.*\nDone:\n- read_file f\d+\.py", sent[1]["content"]
    )
    assert sent[-1]["content"] == prose("f59", 30)


def test_between_evictions_the_window_only_grows():
    thread = replay(chat(*working(60, 10)), small(6_000)).threads[0]
    evictions = sorted({cut.call for cut in thread.cuts})
    assert len(evictions) >= 2
    assert min(later - earlier for earlier, later in pairwise(evictions)) >= 8


@pytest.mark.parametrize(
    "change",
    [
        {"window_tokens": 5_000},
        {"trigger_share": 0.7},
        {"keep_turns": 1},
        {"tool_result_cap_tokens": 100},
        {"output_share": 0.2},
    ],
)
def test_each_field_changes_the_replay(change):
    session = chat(*working(30, 50))
    base = small(6_000, keep_turns=7)
    sizes = [
        [c.input_tokens for c in analyze(replay(session, p)).threads[0].calls]
        for p in (base, base.changed(**change))
    ]
    assert sizes[0] != sizes[1]


def test_the_group_over_its_share_gives_way():
    messages = [user("Go.")]
    for n in range(30):
        call, result = tool_turn(f"f{n}", prose(n, 10))
        messages += [call | {"content": prose("thought", 10)}, result]

    def cuts(memory, tools):
        budgets = [budget.model_dump() for budget in Policy().budgets]
        budgets[2]["share"], budgets[4]["share"] = memory, tools
        thread = replay(chat(*messages), small(5_000).changed(budgets=budgets)).threads[0]
        return {cut.kind for cut in thread.cuts if cut.call == thread.cuts[0].call}

    assert "stub" in cuts(memory=0.7, tools=0.1)
    assert cuts(memory=0.1, tools=0.7) == {"compaction"}


def test_a_hard_cap_holds_while_room_is_unused():
    report = analyze(replay(chat(*working(12, 300)), Policy.preset("layered-8k"))).threads[0]
    assert 1_500 < max(call.layers["tool"] for call in report.calls) <= 2_000


def test_trimming_keeps_both_ends_and_the_fatal_line_and_never_changes_again():
    log = "\n".join(["start", *["retrying"] * 500, "FATAL: disk full", *["retrying"] * 500, "end"])
    context = run(
        [user("Go."), *tool_turn("a", log), *tool_turn("b", "ok")],
        small(50_000, trim_early=True, tool_result_cap_tokens=120),
    )
    trimmed = context.build()[2]["content"]
    assert re.fullmatch(r"start\n.*characters cut.*\nFATAL: disk full\n.*\nend", trimmed, re.DOTALL)
    assert context.counter.text(trimmed) <= 120
    for message in tool_turn("c", "ok"):
        context.add(message)
    assert context.build()[2]["content"] == trimmed


def test_the_newest_result_is_trimmed_only_to_fit_and_the_rules_stay():
    sent = run([*working(2), *tool_turn("big", prose("big", 5_000))], small()).build()
    assert 1_400 < ContextManager().counter.text(sent[-1]["content"]) < 2_000
    assert user("Don't touch vendor/.") in sent


def test_a_long_paste_gives_way_to_its_rules():
    paste = user(f"{prose('trace', 90)}\nNever retry a payment.\n{prose('more', 5)}")
    sent = run([*working(1), paste, assistant("ok"), user("go"), *working(20)[3:]], small()).build()
    (kept,) = [m["content"] for m in sent if "Never retry a payment." in (m["content"] or "")]
    assert len(kept) < 300


def test_an_overflow_gives_the_breakdown_and_cuts_nothing():
    context = run([*working(2), user(prose("paste", 400))], small())
    before = context.conversation.in_order()
    with pytest.raises(WindowOverflow, match=r"current [\d,]+.*room is 1,997"):
        context.build()
    assert context.conversation.in_order() == before


def test_a_replay_marks_a_call_that_cannot_fit_and_goes_on():
    session = chat(
        user("Go."), assistant("ok"), user(prose("p", 400)), assistant("ok"), user("Next.")
    )
    report = analyze(replay(session, small())).threads[0]
    assert [bool(call.overflow) for call in report.calls] == [False, True, False]
    assert report.findings[0].kind == "overflow"


def test_a_store_holds_the_original_under_the_id_in_its_stub():
    store = {}
    sent = run(working(), small(), store=store).build()
    stubs = [m for m in sent if "archived as" in (m["content"] or "") and m["role"] == "tool"]
    assert stubs
    for stub in stubs:
        assert store[re.search(r"archived as (\w+)", stub["content"])[1]] == prose(
            stub["tool_call_id"], 30
        )


def test_a_store_that_fails_loses_nothing():
    class Full(dict):
        def __setitem__(self, key, value):
            raise OSError("disk full")

    context = ContextManager(small(), store=Full())
    for message in working():
        context.add(message)
    with pytest.raises(OSError, match="disk full"):
        context.build()
    assert len(context.conversation.in_order()) == len(working())


@pytest.mark.parametrize(
    ("summarizer", "expected"),
    [
        (lambda previous, blocks, tokens: "Read the parser.", "Read the parser."),
        (lambda *_: "", "Done:"),
        (lambda *_: "Error: rate limited", "Done:"),
        (lambda *_: "word " * 9_000, "Done:"),
        (lambda *_: 1 / 0, "Done:"),
    ],
)
def test_a_summarizers_answer_is_used_only_if_it_is_sound(summarizer, expected, caplog):
    sent = run(working(60), small(), summarizer=summarizer).build()
    assert sent[1]["content"].split("\n")[1] == expected
    assert bool(caplog.records) == (expected == "Done:")


def test_reported_usage_above_our_count_leaves_room_for_the_difference():
    def size(extra):
        context = run([user("Go.")], small())
        context.build()
        call, result = tool_turn("a", prose("a", 900))
        usage = CompletionUsage(prompt_tokens=9 + extra, completion_tokens=1, total_tokens=0)
        context.add(ChatCompletionMessage.model_validate(call), usage=usage)
        context.add(result)
        return context.counter.text(context.build()[-1]["content"])

    assert 300 < size(0) - size(400) < 450


def test_an_anthropic_request_round_trips_with_its_thinking():
    thinking = {"type": "thinking", "thinking": "hm", "signature": "c2ln"}
    use = {"type": "tool_use", "id": "t", "name": "find", "input": {"q": "é"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "no", "is_error": True}
    messages = [user([{"type": "text", "text": "hi"}]), assistant([thinking, use])]
    messages.append(user([result, {"type": "text", "text": "try again"}]))
    tool = {"name": "find", "description": "Finds.", "input_schema": {"type": "object"}}
    context = run([{"role": "system", "content": "Be brief."}, *messages], Policy(), tools=[tool])
    system = [{"type": "text", "text": "Be brief."}]
    assert context.request("anthropic") == {"messages": messages, "system": system, "tools": [tool]}
    request = context.request("openai")
    assert [m["role"] for m in request["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "user",
    ]
    assert json.loads(request["messages"][2]["tool_calls"][0]["function"]["arguments"]) == {
        "q": "é"
    }
    assert request["tools"][0]["function"]["parameters"] == {"type": "object"}


def test_a_result_without_its_call_is_sent_as_labelled_text():
    (_, orphan) = run([user("Go."), tool_turn("a", "late")[1]], Policy()).build()
    assert orphan == user("[Result of an earlier call to a tool]\nlate")


@pytest.mark.parametrize("message", ["hello", {"role": "narrator", "content": "x"}, {"text": "x"}])
def test_a_message_in_no_dialect_is_refused(message):
    with pytest.raises(InvalidMessage):
        ContextManager().add(message)


def test_a_pin_in_a_replay_acts_from_where_it_was_said():
    policy = Policy.preset("drop-oldest").changed(window_tokens=1_500, pins=["don't touch vendor/"])
    thread = replay(chat(*working()), policy).threads[0]
    pinned = ["Standing rule: don't touch vendor/" in texts(thread, c.number) for c in thread.calls]
    assert pinned == [False] + [True] * 13


def test_a_replay_skips_the_recorded_summary_and_carries_unlogged():
    log = ClaudeLog()
    log.user("Go.")
    log.reply("one", usage={"input_tokens": 9_000})
    log.compact("recorded summary")
    log.user("More.")
    log.reply("two", usage={"input_tokens": 9_500})
    session = log.session()
    replayed = replay(session, small())
    assert texts(replayed.threads[0], 2) == ["Go.", "one", "More."]
    before, after = (
        [c.sections["unlogged"] for c in analyze(s).threads[0].calls] for s in (session, replayed)
    )
    assert before == after


def test_a_replay_feeds_a_summary_whose_originals_the_log_lacks():
    log = ClaudeLog()
    log.compact("all that came before", logical=None)
    log.reply("ok")
    assert texts(replay(log.session(), small()).threads[0], 1) == ["all that came before"]


def test_a_rewind_in_a_replay_restores_what_the_abandoned_branch_evicted():
    log = ClaudeLog()
    log.user("Go.")
    log.use("a")
    log.result("a", prose("a"))
    fork = log.reply("read it")
    log.user("Read on.")
    for name in "bcdef":
        log.use(name)
        log.result(name, prose(name))
    log.user("Start over.", parent=fork)
    log.reply("ok")
    thread = replay(log.session(), small()).threads[0]
    assert prose("a") not in texts(thread, 7)
    assert texts(thread, 8)[2:] == [prose("a"), "read it", "Start over."]
