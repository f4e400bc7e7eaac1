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

SYSTEM = {"role": "system", "content": "You are careful."}


@st.composite
def conversations(draw):
    messages = [SYSTEM, user("Ship the parser. Never touch vendor/.")]
    sizes = st.sampled_from([0, 1, 3, 20, 150])
    for turn in range(draw(st.integers(1, 16))):
        calls = [
            {
                "id": f"c{turn}_{n}",
                "type": "function",
                "function": {
                    "name": "write",
                    "arguments": json.dumps({"text": prose("w", draw(sizes))}),
                },
            }
            for n in range(draw(st.integers(0, 3)))
        ]
        messages.append(assistant(f"Step {turn}.") | ({"tool_calls": calls} if calls else {}))
        messages += [
            {"role": "tool", "tool_call_id": call["id"], "content": prose(call["id"], draw(sizes))}
            for call in calls
        ]
        if not calls or draw(st.integers(0, 4)) == 0:
            messages.append(
                user(f"Request {turn}. {prose('u', draw(st.sampled_from([0, 0, 30])))}")
            )
    return messages


policies = st.builds(
    lambda name, window, keep: Policy.preset(name).changed(window_tokens=window, keep_turns=keep),
    st.sampled_from(list(PRESETS)),
    st.sampled_from([150, 400, 1_000, 2_500, 8_000]),
    st.sampled_from([1, 3, 8]),
)


def requests(messages, policy):
    """What a live agent would send before each reply, and at the end."""
    context = ContextManager(policy, "gpt-4o")
    for index, message in enumerate([*messages, assistant("")]):
        if message["role"] == "assistant":
            try:
                yield messages[:index], context.build()
            except WindowOverflow as error:
                yield messages[:index], error
        context.add(message)


@given(conversations(), policies)
def test_each_request_fits_is_valid_and_keeps_what_it_must(messages, policy):
    policy = policy.changed(pins=["Answer in English."])
    untouched = copy.deepcopy(messages)
    for so_far, sent in requests(messages, policy):
        if isinstance(sent, WindowOverflow):
            assert sum(sent.sections.values()) > sent.room_tokens
            assert policy.window_tokens <= 1_000
            continue
        assert analyze(chat(*sent)).threads[0].calls[-1].input_tokens <= policy.room_tokens
        assert [m for m in sent if m["role"] == "system"] == [SYSTEM] == sent[:1]
        assert user("Standing rule: Answer in English.") in sent
        assert [m for m in so_far if m["role"] == "user"][-1] in sent
        assert sent[-1].get("tool_call_id") == so_far[-1].get("tool_call_id")
        waiting = []
        for message in sent:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
                continue
            assert not waiting
            for call in message.get("tool_calls", ()):
                assert isinstance(json.loads(call["function"]["arguments"]), dict)
                waiting.append(call["id"])
        assert not waiting
    assert messages == untouched


@given(conversations(), policies)
def test_a_replay_is_what_the_live_manager_sends(messages, policy):
    thread = replay(chat(*messages), policy).threads[0]
    for call, (_, sent) in zip(thread.calls, requests(messages, policy), strict=True):
        assert bool(call.overflow) == isinstance(sent, WindowOverflow)
        if call.overflow:
            # From here on they differ: the live manager has cut nothing.
            break
        blocks = [stay.block for stay in thread.window(call.number)]
        assert RENDERERS["openai"](blocks)["messages"] == sent


@given(conversations(), policies)
def test_every_block_is_in_the_last_window_or_in_one_cut(messages, policy):
    session = chat(*messages)
    thread = replay(session, policy).threads[0]
    left = [block for cut in thread.cuts for block in cut.left]
    last = [stay.block for stay in thread.window(len(thread.calls))]
    assert len({*left, *last}) == len(left) + len(last)
    assert {*left, *last} == {
        *session.threads[0].blocks,
        *(b for cut in thread.cuts for b in cut.entered),
    }


@pytest.mark.parametrize("name", ["default", "layered-8k", "handoff-200k"])
@given(conversations())
def test_the_users_rule_survives_any_amount_of_tool_output(name, messages):
    for _, sent in requests(messages, Policy.preset(name).changed(window_tokens=2_500)):
        assert messages[1] in sent
