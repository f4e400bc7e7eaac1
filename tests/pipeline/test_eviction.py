"""What gives way, how much of it, and how often."""

import json
import os
import subprocess
import sys
from collections.abc import Sized
from dataclasses import replace

import pytest

from ctxcore import ContextManager, Policy, load, replay
from ctxcore.pipeline import replay_thread
from ctxcore.policy import PRESETS
from ctxcore.tokens import call_sizes
from tests.logs import ROOT, ClaudeLog, assistant, chat, prose, texts, tool_turn, user
from tests.pipeline.agent import IMAGE, reads, run, small, working


def system(lines):
    return {"role": "system", "content": prose("s", lines)}


def evictions(session, policy):
    return sorted({cut.call for cut in replay(session, policy).threads[0].cuts})


def test_a_system_prompt_just_under_the_trigger_does_not_evict_at_every_call():
    session = chat(system(300), *working(60, 3))
    fixed = call_sizes(session.threads[0])[0].logged_tokens
    assert 1 <= len(evictions(session, small(2 * fixed + 400, trigger_share=0.5))) <= 12


def test_tool_definitions_over_their_cap_leave_results_some_room():
    tool = {"type": "function", "function": {"name": "read_file", "description": prose("d", 700)}}
    policy = Policy.preset("handoff-200k").changed(window_tokens=20_000)
    sent = run(working(2), policy, tools=[tool]).build()
    assert sent == working(2)


def test_a_result_over_a_hard_cap_does_not_take_the_kept_turns_with_it():
    messages = [*working(2, 3), *tool_turn("big", prose("big", 900))]
    sent = run(messages, Policy.preset("layered-8k")).build()
    assert sent[-6:-1] == messages[-6:-1]


def test_a_result_over_the_trigger_but_within_the_room_leaves_the_kept_turns():
    messages = [*working(2, 3), *tool_turn("big", prose("big", 300))]
    assert run(messages, small(8_000, trigger_share=0.4)).build() == messages


def test_no_turn_leaves_to_make_room_for_a_paste_that_is_then_cut():
    messages = [user("Go."), assistant("ok"), user(prose("paste", 180)), assistant("ok")]
    messages += [user("Next."), *reads(16, 8)]
    sent = run(messages, small(4_000, tool_result_cap_tokens=0)).build()
    assert sent[-32:] == messages[-32:]


def test_an_old_image_gives_way_before_a_short_message():
    messages = [user("Go."), assistant("ok"), user("The port is 8081."), assistant("ok")]
    messages += [user([IMAGE, IMAGE, {"type": "text", "text": "See these."}]), assistant("ok")]
    sent = json.dumps(run([*messages, user("Next."), *reads(40)], small(3_000)).build())
    assert "The port is 8081." in sent
    assert "See these." in sent
    assert "[Attachment removed]" in sent


def test_short_messages_outlast_old_replies_and_their_own_repeats():
    facts = [user(f"Parcel {n} weighs {n * 3} kg.") for n in range(50)]
    messages = []
    for said in (*facts, *[user("go on")] * 200):
        messages += [said, assistant(prose("a", 3))]
    sent = run(messages, small()).build()
    assert [fact for fact in facts if fact not in sent] == []


def test_a_flood_of_rules_leaves_room_to_work_and_keeps_the_newest():
    messages = [m for n in range(300) for m in (user(f"Never edit file {n}."), assistant("ok"))]
    sent = run([*messages, *tool_turn("a", prose("a", 25))], small()).build()
    assert sent[-1]["content"] == prose("a", 25)
    assert all(user(f"Never edit file {n}.") in sent for n in (0, *range(200, 300)))


def test_images_that_cannot_fit_go_before_the_text_beside_them():
    result = [{"type": "text", "text": prose("page", 20)}, *[IMAGE] * 8]
    sent = run([*working(1), *tool_turn("shots", result)], small()).build()
    assert [m for m in sent if m["role"] == "tool"][-1]["content"].startswith(prose("page", 20))


def test_a_long_task_that_must_be_cut_spares_the_short_messages_and_the_result():
    task = user(f"Never edit vendor/.\n{prose('spec', 135)}")
    messages = [task, assistant("ok"), user("The port is 8081."), assistant("ok"), user("Next.")]
    context = run(messages, small(50_000))
    room = context.conversation.totals.total() + 50
    sent = run([*messages, *tool_turn("a", prose("a", 40))], small(room)).build()
    assert sent[0]["content"].startswith("Never edit vendor/.")
    assert user("The port is 8081.") in sent
    assert sent[-1]["content"] == prose("a", 40)


def test_replies_with_nothing_between_them_are_turns_of_their_own():
    replies = [assistant(f"Thought {n}. {prose(n, 3)}") for n in range(200)]
    assert run([user("Think."), *replies], small()).build()[-5:] == replies[-5:]


def test_a_summarizers_prose_survives_its_next_failure():
    answers = iter([" ".join(f"Parser {n} is ported." for n in range(12))])
    sent = run(working(90), small(), summarizer=lambda *_: next(answers)).build()
    assert "- Parser 11 is ported." in sent[1]["content"]


def test_one_build_after_a_long_history_keeps_the_rules_and_the_kept_turns():
    context, messages = ContextManager(small(4_000), "gpt-4o"), working(1_000, 10)
    for message in messages:
        context.add(message)
    sent = context.build()
    assert sent[-10:] == messages[-10:]
    assert user("Don't touch vendor/.") in sent


@pytest.mark.parametrize("name", PRESETS)
def test_the_state_does_not_grow_with_the_session(name):
    context = ContextManager(Policy.preset(name).changed(window_tokens=1_500), "gpt-4o")
    sizes = []
    for n in range(600):
        for message in (user(f"Never edit {n}."), *tool_turn(f"c{n}", prose(n, 2))):
            context.add(message)
        context.build()
        sizes.append(
            sum(len(v) for v in vars(context.conversation).values() if isinstance(v, Sized))
        )
    assert max(sizes[400:]) <= 1.1 * max(sizes[:300])


def test_a_call_that_cannot_fit_costs_a_replay_no_rules():
    session = chat(*working(1), user(prose("p", 400)), assistant("ok"), user("Next."))
    thread = replay(session, small()).threads[0]
    assert [bool(call.overflow) for call in thread.calls] == [False, False, True, False]
    assert {"Port the parser.", "Don't touch vendor/."} <= set(texts(thread, 4))


def test_a_pin_said_again_after_a_rewind_acts_again():
    log = ClaudeLog()
    log.user("Go.")
    fork = log.reply("ok")
    for _ in range(2):
        log.user("Never push.", parent=fork)
        log.reply("ok")
    thread = replay(log.session(), small(pins=("Never push.",))).threads[0]
    assert "Standing rule: Never push." in texts(thread, 3)


def test_a_replay_sizes_blocks_that_have_no_size():
    thread = chat(*working()).threads[0]
    sized, unsized = (replay_thread(t, small()) for t in (thread, replace(thread, tokens={})))
    assert call_sizes(unsized) == call_sizes(sized)


def test_a_replay_does_not_depend_on_hash_order():
    script = """
from ctxcore import Policy, replay
from tests.logs import chat
from tests.pipeline.agent import working
thread = replay(chat(*working(60)), Policy(window_tokens=2_000)).threads[0]
print(ascii((thread.stays, thread.cuts, thread.blocks)))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize("folder", ["claude-code", "codex", "openai-chat"])
def test_real_logs_fit_and_lose_nothing_outside_a_cut(corpus, folder):
    paths = sorted((corpus / "logs" / folder).glob("*.json*"))
    threads = [thread for path in paths for thread in load(path).threads[:3]]
    assert threads
    for thread in threads:
        for name in PRESETS:
            policy = Policy.preset(name).changed(window_tokens=12_000)
            replayed = replay_thread(thread, policy)
            for call, size in zip(replayed.calls, call_sizes(replayed), strict=True):
                assert call.overflow or size.logged_tokens <= policy.room_tokens
            left = {block for cut in replayed.cuts for block in cut.left}
            stayed = {stay.block for stay in replayed.stays if stay.end > len(replayed.calls)}
            assert {stay.block for stay in replayed.stays} <= left | stayed
