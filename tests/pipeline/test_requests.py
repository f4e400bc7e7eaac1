"""Requests that the APIs accept, whatever the agent added and whenever it builds."""

import json

import pytest

from ctxcore import Policy
from tests.logs import assistant, prose, tool_turn, user
from tests.pipeline.agent import IMAGE, check_anthropic, check_openai, run, small, strict_json

THINKING = {"type": "thinking", "thinking": "hm", "signature": "c2ln"}


def text(words):
    return {"type": "text", "text": words}


def anthropic(*messages):
    sent = run(messages, Policy()).request("anthropic")["messages"]
    check_anthropic(sent)
    return sent


def test_a_call_without_a_result_has_a_placeholder_until_the_result_comes():
    call, result = tool_turn("a", "found")
    context = run([user("Go."), call, user("Stop.")], Policy())
    assert context.build()[2:] == [result | {"content": "[No result]"}, user("Stop.")]
    context.add(result)
    assert context.build()[2:] == [result, user("Stop.")]


def test_a_result_that_comes_after_the_next_reply_is_the_newest_thing_sent():
    call, result = tool_turn("slow", "done at last")
    sent = run([user("Go."), call, user("Well?"), assistant("Waiting."), result], Policy()).build()
    check_openai(sent)
    assert sent[-1] == user("[Result of an earlier call to read_file]\ndone at last")


def test_ids_change_only_where_the_api_would_refuse_them():
    given = ["same", "same", "functions.read:0", "x" * 41]
    messages = [user("Go."), *(m for call_id in given for m in tool_turn(call_id, "ok"))]
    sent = run(messages, Policy()).build()
    check_openai(sent)
    assert [m["tool_call_id"] in given for m in sent[2::2]] == [True, True, True, False]
    ids = [m["content"][0]["id"] for m in anthropic(*messages)[1::2]]
    assert [call_id in given for call_id in ids] == [True, False, False, True]


def test_openai_gets_a_results_image_in_a_user_message():
    sent = run([user("Go."), *tool_turn("a", [text("shot"), IMAGE])], Policy()).build()
    assert sent[2]["content"] == "shot"
    assert sent[3] == user([{"type": "image_url", "image_url": {"url": IMAGE["source"]["url"]}}])


def test_a_call_to_a_custom_tool_stays_custom():
    call = {"id": "a", "type": "custom", "custom": {"name": "patch", "input": "*** Begin"}}
    messages = [user("Go."), assistant(None) | {"tool_calls": [call]}, tool_turn("a", "ok")[1]]
    tools = [{"type": "custom", "custom": {"name": "patch"}}]
    assert run(messages, Policy(), tools=tools).request() == {"messages": messages, "tools": tools}


def test_anthropic_gets_a_user_first_and_nothing_blank():
    call, result = tool_turn("a", "")
    sent = anthropic(
        assistant("Hello!"), user(" "), call | {"content": "\n\n"}, result | {"status": "error"}
    )
    assert sent[:3] == [user([text("…")]), assistant([text("Hello!")]), user([text("…")])]
    assert [part["type"] for part in sent[3]["content"]] == ["tool_use"]
    assert sent[4]["content"][0]["content"] == "…"


def test_anthropic_gets_only_signed_thinking_and_at_the_start_of_a_reply():
    unsigned = {"type": "thinking", "thinking": "elsewhere"}
    sent = anthropic(
        user("Go."), assistant([unsigned, text("One.")]), assistant([THINKING, text("Two. ")])
    )
    assert sent[1]["content"] == [THINKING, text("One."), text("Two.")]


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        (json.dumps({f"key{n}": n for n in range(3_000)}), ("key0", 0)),
        (f'{{"limit": 1e999, "text": {json.dumps(prose("w", 900))}}}', ("limit", "1e999")),
    ],
    ids=["many short fields", "a number past any float"],
)
def test_long_arguments_are_trimmed_to_fit_and_stay_json(arguments, first):
    call, result = tool_turn("a", "ok")
    call["tool_calls"][0]["function"]["arguments"] = arguments
    sent = run([user("Go."), call, result], small()).build()
    fields = strict_json(sent[1]["tool_calls"][0]["function"]["arguments"])
    assert next(iter(fields.items())) == first


def test_long_reasoning_without_a_signature_is_trimmed_to_fit():
    call, result = tool_turn("a", "ok")
    sent = run(
        [user("Go."), call | {"reasoning_content": prose("t", 900)}, result], small()
    ).build()
    assert "characters cut" in sent[1]["reasoning_content"]


def test_an_instruction_given_again_comes_after_the_one_that_overrode_it():
    messages = [user("Go.")]
    for mode in ("Only plan.", "Now edit.", "Only plan."):
        messages += [assistant("ok"), {"role": "developer", "content": mode}]
    sent = run(messages, Policy()).build()
    assert [m["content"] for m in sent if m["role"] == "developer"] == ["Now edit.", "Only plan."]


def test_the_marker_for_a_removed_image_is_never_trimmed_to_nothing():
    context = run([user("Go."), *tool_turn("a", [text(prose("a")), IMAGE])], small(70))
    parts = context.request("anthropic")["messages"][-1]["content"][0]["content"]
    assert parts[-1] == text("[Attachment removed]")
