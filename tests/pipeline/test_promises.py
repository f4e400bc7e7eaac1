"""The manager's promises, on generated conversations."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxcore import ContextManager, Policy, analyze, replay
from ctxcore.dialects import RENDERERS
from ctxcore.model import WindowOverflow
from ctxcore.policy import PRESETS
from tests.logs import assistant, chat, prose, user
from tests.pipeline.agent import IMAGE, check_anthropic, check_openai

SYSTEM = {"role": "system", "content": "You are careful."}
TASK = user("Ship the parser. Never touch vendor/.")
OUTPUTS = ["", " ", "ok", prose("r", 3), prose("r", 20), prose("r", 150), "订单已发货。" * 90]
ARGUMENTS = [
    "{}",
    json.dumps({"path": "a.py"}),
    json.dumps({"path": "a.py", "text": prose("w", 60)}),
    json.dumps({f"field{n}": n for n in range(120)}),
]
rarely = st.sampled_from([False, False, False, False, True])


@st.composite
def inputs(draw, turn):
    text = f"Request {turn}. " + draw(st.sampled_from(["", "", "Never push.", prose("u", 30)]))
    if draw(rarely):
        return user([IMAGE, {"type": "text", "text": text}])
    return user(draw(st.sampled_from([text, text, text, "go on"])))


@st.composite
def results(draw, call_id):
    text = draw(st.sampled_from(OUTPUTS))
    content = [{"type": "text", "text": text}, IMAGE] if draw(rarely) else text
    message = {"role": "tool", "tool_call_id": call_id, "content": content}
    return message | ({"status": "error"} if draw(rarely) else {})


@st.composite
def conversations(draw):
    """With parallel calls, odd ids, results that are late or missing, and users who interrupt."""
    messages, late = [SYSTEM, TASK], []
    for turn in range(draw(st.integers(1, 16))):
        prefix = draw(st.sampled_from([f"c{turn}", "again", "functions.write:", "x" * 70]))
        calls = [
            {
                "id": f"{prefix}{n}",
                "type": "function",
                "function": {"name": "write", "arguments": draw(st.sampled_from(ARGUMENTS))},
            }
            for n in range(draw(st.integers(0, 3)))
        ]
        text = draw(st.sampled_from([f"Step {turn}.", f"Step {turn}.", "\n", prose("a", 25)]))
        messages.append(assistant(text) | ({"tool_calls": calls} if calls else {}))
        after, late = late, []
        for call in calls:
            (late if draw(rarely) else after).append(draw(results(call["id"])))
        for _ in range(draw(st.sampled_from([0, 0, 0, 1] if calls else [1, 1, 1, 2, 0]))):
            after.append(draw(inputs(turn)))
        messages += draw(st.permutations(after))
    return messages


@st.composite
def policies(draw):
    policy = Policy.preset(draw(st.sampled_from(list(PRESETS))))
    window = draw(st.sampled_from([60, 150, 400, 1_000, 2_500, 8_000])) + draw(st.integers(0, 99))
    shares = st.sampled_from([0.0, 0.01, 0.3, 1.0])
    budgets = [{"sections": b.sections, "share": draw(shares)} for b in policy.budgets]
    budgets[0]["share"] = 0.1
    sliders = {
        "budgets": st.just(budgets),
        "keep_turns": st.sampled_from([1, 3, 8]),
        "trigger_share": st.sampled_from([0.1, 0.6, 1.0]),
        "evict_to_share": st.sampled_from([0.1, 1.0]),
        "tool_result_cap_tokens": st.sampled_from([0, 1, 100]),
        "summary_tokens": st.sampled_from([0, 25]),
        "hard_caps": st.booleans(),
    }
    return policy.changed(window_tokens=window, **draw(st.fixed_dictionaries({}, optional=sliders)))


def requests(messages, policy, builds_before):
    """What a live agent would send before each of those messages, and its manager."""
    context = ContextManager(policy, "gpt-4o")
    for index in range(len(messages) + 1):
        if index in builds_before:
            try:
                yield messages[:index], context.build(), context
            except WindowOverflow as error:
                yield messages[:index], error, context
        if index < len(messages):
            context.add(messages[index])


def replies(messages):
    """Where a reply starts. To a reader, consecutive assistant messages are one reply."""
    roles = [*(message["role"] for message in messages), "assistant"]
    return {n for n in range(1, len(roles)) if roles[n] == "assistant" != roles[n - 1]}


def words_of(message):
    content = message["content"]
    return content if isinstance(content, str) else content and content[-1].get("text")


@given(conversations(), policies(), st.none() | st.sets(st.integers(2, 60)))
def test_each_request_fits_is_valid_and_keeps_what_it_must(messages, policy, moments):
    policy = policy.changed(pins=["Answer in English."])
    untouched = copy.deepcopy(messages)
    moments = replies(messages) if moments is None else {*moments, len(messages)}
    for so_far, sent, context in requests(messages, policy, moments):
        if isinstance(sent, WindowOverflow):
            assert sum(sent.sections.values()) > sent.room_tokens
            # All that is left of the newest turns is a marker for each block.
            markers = sum(sent.sections.get(name, 0) for name in ("history", "tool_results"))
            assert markers <= 45 * len(context.conversation.unread_blocks())
            assert "summary" not in sent.sections
            continue
        assert analyze(chat(*sent)).threads[0].calls[-1].input_tokens <= policy.room_tokens
        check_openai(sent)
        check_anthropic(context.request("anthropic")["messages"])
        assert context.build() == sent
        assert [m for m in sent if m["role"] == "system"] == [SYSTEM] == sent[:1]
        assert user("Standing rule: Answer in English.") in sent
        assert words_of([m for m in so_far if m["role"] == "user"][-1]) in map(words_of, sent)
        if so_far[-1]["role"] == "tool":
            newest = [b for b in context.conversation.in_order() if b.kind == "tool_result"][-1]
            assert newest.call_id == so_far[-1]["tool_call_id"]
            assert "removed" not in newest.text
    assert messages == untouched


@given(conversations(), policies())
def test_a_replay_is_what_the_live_manager_sends(messages, policy):
    thread = replay(chat(*messages), policy).threads[0]
    live = requests(messages, policy, replies(messages))
    for call, (_, sent, _) in zip(thread.calls, live, strict=False):
        assert bool(call.overflow) == isinstance(sent, WindowOverflow)
        if call.overflow:
            # From here on they differ: the live manager has cut nothing.
            break
        blocks = [stay.block for stay in thread.window(call.number)]
        assert RENDERERS["openai"](blocks)["messages"] == sent


@given(conversations(), policies())
def test_every_block_is_in_the_last_window_or_in_one_cut(messages, policy):
    session = chat(*messages, user("Done?"))
    thread = replay(session, policy).threads[0]
    left = [block for cut in thread.cuts for block in cut.left]
    last = [stay.block for stay in thread.window(len(thread.calls))]
    assert len({*left, *last}) == len(left) + len(last)
    assert {*left, *last} == set(thread.blocks)
    entered = {block for cut in thread.cuts for block in cut.entered}
    assert len(set(thread.blocks) - entered) == len(session.threads[0].blocks)


@given(conversations(), policies(), st.integers(3, 40))
def test_the_future_changes_no_earlier_window(messages, policy, length):
    whole, start = (replay(chat(*m), policy).threads[0] for m in (messages, messages[:length]))
    for call in start.calls:
        if not call.pending:
            before, after = ([s.block.text for s in t.window(call.number)] for t in (start, whole))
            assert before == after


@pytest.mark.parametrize("name", ["default", "layered-8k", "handoff-200k"])
@given(conversations())
def test_the_users_rules_survive_any_amount_of_tool_output(name, messages):
    policy = Policy.preset(name).changed(window_tokens=4_000)
    for so_far, sent, _ in requests(messages, policy, replies(messages)):
        assert TASK in sent
        assert ("Never push." in json.dumps(sent)) == ("Never push." in json.dumps(so_far))
